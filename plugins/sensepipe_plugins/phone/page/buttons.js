// The left and right buttons, worked by a finger, a mouse, a keyboard or a screen reader.

const ARROWS = { ArrowLeft: "left", ArrowRight: "right" };

export class Buttons {
  #holders = new Map(); // from each pointer's id, or key, to the name of the button that it holds
  #elements;
  #onChange;

  constructor(elements, onChange) {
    this.#elements = elements;
    this.#onChange = onChange;
    for (const element of elements) {
      element.onpointerdown = ({ pointerId }) => {
        element.setPointerCapture(pointerId);
        this.#press(pointerId, element.dataset.name);
      };
      element.onlostpointercapture = ({ pointerId }) => this.#release(pointerId);
      element.onclick = ({ detail }) => {
        if (detail) return; // a pointer's, which has been counted
        this.#press("click", element.dataset.name);
        this.#release("click");
      };
    }
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    addEventListener("keyup", ({ key }) => this.#release(key));
    addEventListener("blur", () => this.#release(...this.#holders.keys())); // no keyup will come
  }

  get held() {
    return [...new Set(this.#holders.values())];
  }

  #onKeyDown(event) {
    const { key, target, repeat, altKey, ctrlKey, metaKey } = event;
    const name = key === "Enter" || key === " " ? target.dataset?.name : ARROWS[key];
    if (!name || altKey || ctrlKey || metaKey) return;
    event.preventDefault(); // or Enter would click again with each repeat
    if (!repeat) this.#press(key, name);
  }

  #press(holder, name) {
    this.#holders.set(holder, name);
    this.#changed();
  }

  #release(...holders) {
    if (holders.filter((holder) => this.#holders.delete(holder)).length) this.#changed();
  }

  #changed() {
    for (const { classList, dataset } of this.#elements) {
      classList.toggle("held", this.held.includes(dataset.name));
    }
    this.#onChange();
  }
}
