const BACKUP = /([ .~_-](bak|backup|old|orig|new|tmp|local|save|copy|swp|gz|dec|\d+)|[~#])+$/i;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|c|h|cc|cpp|php|swift|md|html|css|vue|proto)$/i;
const EXAMPLE = /\.(example|sample|template)$/i;
const DATA = String.raw`\.(json|ya?ml|toml|ini|txt|csv|xml|conf|cfg|properties|enc)`;
/** These names mean nothing but a secret file. */
const SURE_NAMES = [
  String.raw`\.env(rc|[._-].*)?|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519).*`,
  String.raw`\.(netrc|npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|vault-token|\w*_history)`,
];
const NAMES = [
  ...SURE_NAMES,
  String.raw`#?\.env.*|\.secrets?\..*|kubeconfig.*|.*\.(env|pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfvars(\.json)?)`,
  `(.*[._-])?(credentials|secrets?|passwords?|service[_-]?account(key)?|(api|private)[_-]?keys?|adminsdk)(([ ._-].*)?${DATA})?`,
  `.*secrets${DATA}|\\.?token(${DATA})?`,
];
const SECRET_NAME = new RegExp(`^(${NAMES.join("|")})$`, "i");
const SURE_NAME = new RegExp(`(^|/)(${SURE_NAMES.join("|")})$`, "i");
const SECRET_PLACE =
  /(^|\/)(\.git\/(.*\/)?config(\.worktree)?$|\.config\/(gh\/|gcloud\/|loopchat\/env$)|\.(ssh|aws|azure|gnupg|kube|docker)\/)/i;
const FOLDER_OF_SECRETS = /(^|\/)\.?(secrets?|credentials)\//i;

/** Guesses from the path alone whether a file holds secrets. The name of `root`, the working directory, is ignored. */
export function mayHoldSecrets(path: string, root: string): boolean {
  if (EXAMPLE.test(path)) return false;
  const original = path.replace(BACKUP, "");
  const inside = original.startsWith(`${root}/`) ? original.slice(root.length) : original;
  const isInFolder = FOLDER_OF_SECRETS.test(inside) && !SOURCE.test(original);
  return isInFolder || SECRET_PLACE.test(original) || SECRET_NAME.test(original.slice(original.lastIndexOf("/") + 1));
}

/** Whether a word names a secret file even where there is none here, as in a commit or on another machine. */
export const isSurelySecret = (word: string): boolean =>
  (SURE_NAME.test(word) || SECRET_PLACE.test(word)) && !EXAMPLE.test(word);
