/** Wakes sleepers any number of times. `signal` aborts at the next call of `wake`. */
export class Wakeup {
  private controller?: AbortController;

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  wake(): void {
    const { controller } = this;
    this.controller = undefined;
    controller?.abort("woken");
  }
}
