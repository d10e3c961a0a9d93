// Public: what an extension gives to `session.launchers.register`, and what it gets.

export interface Launcher {
  /** One word: `/loops launch ID`. */
  id: string;
  /** Who provides it, such as a package name. */
  source: string;
  label: string;
  launch(request: LaunchRequest): LaunchedInstance | Promise<LaunchedInstance>;
}

export interface LaunchRequest {
  instanceId: string;
  /** Aborts when the launch is given up, or the instance is stopped. */
  signal: AbortSignal;
  /** What followed the id on the line. */
  args: string;
  /** Asks for one background iteration with this prompt. It is never taken for a command. */
  prompt(text: string): void;
}

export interface LaunchedInstance {
  instanceId: string;
  /** Called once. */
  stop(reason?: string): void | Promise<void>;
}

export interface Registration {
  dispose(reason?: string): Promise<void>;
}
