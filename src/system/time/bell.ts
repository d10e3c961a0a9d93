/** Wakes sleepers, any number of times: `signal` aborts at the next ring. */
export class Bell {
  private controller?: AbortController;

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  ring(): void {
    const { controller } = this;
    this.controller = undefined;
    controller?.abort("rung");
  }
}
