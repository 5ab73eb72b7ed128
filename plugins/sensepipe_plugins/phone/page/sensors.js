// Gravity and orientation, in the axes of the screen as it is shown.

const G = 9.81, RADIANS = Math.PI / 180;
const STEERING = 0.4, TURNED_FOR_MS = 4000, ORIENTATION_LASTS_MS = 500;
// Safari gives accelerations the other sign.
const APPLE = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.vendor.includes("Apple");

function about(axis, degrees) {
  const turn = [0, 0, 0, Math.cos((degrees * RADIANS) / 2)];
  turn[axis] = Math.sin((degrees * RADIANS) / 2);
  return turn;
}

const compose = ([ax, ay, az, aw], [bx, by, bz, bw]) => [
  aw * bx + ax * bw + ay * bz - az * by,
  aw * by - ax * bz + ay * bw + az * bx,
  aw * bz + ax * by - ay * bx + az * bw,
  aw * bw - ax * bx - ay * by - az * bz,
];

// From the sensors' axes to the screen's. An iPad's sensors keep their portrait axes, as does its
// window.orientation, but its screen.orientation.angle counts from landscape.
const screenAngle = () => window.orientation ?? screen.orientation?.angle ?? 0;

export class Sensors {
  #down = null; // in the device's own axes
  #attitude = null;
  #orientedAt = -Infinity;
  #angle = screenAngle();
  #turnedAt = null;

  constructor(onChange) {
    addEventListener("deviceorientation", (event) => this.#orient(event) && onChange());
    addEventListener("devicemotion", (event) => this.#accelerate(event) && onChange());
    // A hidden page gets no readings, and its last would pass for how the phone is held on return.
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#down = this.#attitude = null;
    });
  }

  static get needPermission() {
    return typeof globalThis.DeviceOrientationEvent?.requestPermission === "function";
  }

  // Only from a tap.
  static ask() {
    const kinds = [DeviceOrientationEvent, globalThis.DeviceMotionEvent];
    return Promise.allSettled(kinds.map((kind) => kind?.requestPermission?.()));
  }

  read() {
    this.#followScreen();
    if (!this.#down) return { gravity: null, orientation: null };
    const orientation = this.#attitude && compose(this.#attitude, about(2, -this.#angle));
    return { gravity: this.#gravity(), orientation };
  }

  // Steering hard makes a phone turn its screen. That counts only once it has lasted, or else
  // coming back would read as steering the other way.
  #followScreen() {
    const now = performance.now(), isSteering = this.#down && Math.abs(this.#gravity()[0]) > STEERING;
    if (this.#angle === screenAngle()) this.#turnedAt = null;
    else if (now > (this.#turnedAt ??= isSteering ? now : -Infinity) + TURNED_FOR_MS) {
      this.#angle = screenAngle();
      this.#turnedAt = null;
    }
  }

  #gravity() {
    const [x, y, z] = this.#down, turn = this.#angle * RADIANS;
    return [x * Math.cos(turn) - y * Math.sin(turn), x * Math.sin(turn) + y * Math.cos(turn), z];
  }

  #orient({ alpha, beta, gamma }) {
    if (!Number.isFinite(beta) || !Number.isFinite(gamma)) return false;
    // The browser's z is up, and ours is y.
    const turns = [about(0, -90), about(2, alpha ?? 0), about(0, beta), about(1, gamma)];
    const [x, y, z, w] = (this.#attitude = turns.reduce(compose));
    this.#down = [-2 * (x * y + z * w), 2 * (x * x + z * z) - 1, -2 * (y * z - x * w)];
    this.#orientedAt = performance.now();
    return true;
  }

  // For phones with no gyroscope. Orientation is better, as a shake does not upset it.
  #accelerate({ accelerationIncludingGravity: felt, acceleration: moved }) {
    if (!Number.isFinite(felt?.x) || performance.now() < this.#orientedAt + ORIENTATION_LASTS_MS) {
      return false;
    }
    const down = [..."xyz"].map((axis) => (felt[axis] - (moved?.[axis] ?? 0)) / (APPLE ? G : -G));
    this.#down = down.map((part) => part / Math.max(1, Math.hypot(...down)));
    return true;
  }
}
