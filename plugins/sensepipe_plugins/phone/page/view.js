// Draws a chart, or a camera's picture, as large as it fits.

const SHAPES = {
  disc: (pen) => pen.arc(0, 0, 0.5, 0, 2 * Math.PI),
  arrow: (pen) => [[0, -0.6], [0.45, 0.5], [0, 0.25], [-0.45, 0.5]].forEach((p) => pen.lineTo(...p)),
  star: (pen) => {
    for (let corner = 0; corner < 10; corner++) {
      const reach = corner % 2 ? 0.25 : 0.55, angle = (corner * Math.PI) / 5;
      pen.lineTo(reach * Math.sin(angle), -reach * Math.cos(angle));
    }
  },
};

export class View {
  #shown = null;
  #box = { left: 0, top: 0, width: 1, height: 1 };

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.#draw()).observe(canvas);
  }

  show(picture, marks = [], smooth = false) {
    this.#shown = picture && { picture, marks, smooth };
    this.#draw();
  }

  // From -1 to 1 across and up the picture.
  placeOf({ offsetX, offsetY }) {
    const { left, top, width, height } = this.#box;
    const place = [(2 * (offsetX - left)) / width - 1, 1 - (2 * (offsetY - top)) / height];
    return place.map((part) => Math.max(-1, Math.min(1, part)));
  }

  #draw() {
    const { canvas } = this, { clientWidth: across, clientHeight: down } = canvas;
    canvas.width = across * devicePixelRatio;
    canvas.height = down * devicePixelRatio;
    this.#box = { left: 0, top: 0, width: across, height: down };
    if (!this.#shown) return;
    const { picture, marks, smooth } = this.#shown, pen = canvas.getContext("2d");
    const scale = Math.min(across / picture.width, down / picture.height);
    const width = picture.width * scale, height = picture.height * scale;
    this.#box = { left: (across - width) / 2, top: (down - height) / 2, width, height };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(this.#box.left, this.#box.top);
    pen.scale(scale, scale);
    pen.imageSmoothingEnabled = smooth;
    pen.drawImage(picture, 0, 0);
    for (const { shape, x, y, size, color, angle } of marks) {
      pen.save();
      pen.translate(x, y);
      pen.rotate(angle);
      pen.scale(size, size);
      pen.beginPath();
      SHAPES[shape](pen);
      pen.closePath();
      Object.assign(pen, { fillStyle: `rgb(${color})`, strokeStyle: "#14202b", lineWidth: 0.07 });
      pen.fill();
      pen.stroke();
      pen.restore();
    }
  }
}
