// @ts-check

/**
 * Makes calls between a Go game and its mods several times as fast. Call it before
 * instantiating the game.
 *
 * It takes over `debug`, an import that wasm_exec.js has and Go never calls, so the same
 * game also starts on a page without it.
 *
 * @param {{importObject: {gojs: object}, exited?: boolean, pfx?: object}} go a `new Go()`
 */
function pfx(go) {
  /** @type {{enter(): void, error: unknown}} */
  const hook = (go.pfx = { enter() {}, error: null });
  /** @param {number} _sp */
  const debug = (_sp) => {
    try {
      hook.enter();
    } catch (error) {
      if (go.exited) throw error;
      hook.error = error;
    }
  };
  Object.assign(go.importObject.gojs, { debug });
}
Object.assign(globalThis, { pfx });
