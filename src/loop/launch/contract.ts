// The public types that an extension passes to `session.launchers.register`, and that it gets back.

export interface Launcher {
  /** The single word that selects the launcher in `/loops launch ID`. */
  id: string;
  /** The launcher's provider, such as a package name. */
  source: string;
  label: string;
  launch(request: LaunchRequest): LaunchedInstance | Promise<LaunchedInstance>;
}

export interface LaunchRequest {
  instanceId: string;
  /** Aborts when the launch is given up, or the instance is stopped. */
  signal: AbortSignal;
  /** The text that followed the id on the line. */
  args: string;
  /** Asks for one background iteration with this prompt, which is never run as a command. */
  prompt(text: string): void;
}

export interface LaunchedInstance {
  instanceId: string;
  /** Called once, however the instance ends. */
  stop(reason?: string): void | Promise<void>;
}

export interface Registration {
  dispose(reason?: string): Promise<void>;
}
