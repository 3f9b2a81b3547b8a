// The optimiser of automata/optimisers.py: Adam, on axes that are turned to suit the gradients.
// It follows the axes by power iteration, since JavaScript has no eigensolver.
"use strict";

(() => {
  const MOMENTUM = 0.9, MEMORY = 0.99, TURN_EVERY = 10, FIRST_TURNS = 20, WARM_UP = 30;

  // A matrix is an array of rows.
  const matrix = (rows, columns, entry = () => 0) =>
    Array.from({ length: rows }, (_, r) => {
      const row = new Float64Array(columns);
      for (let c = 0; c < columns; c++) row[c] = entry(r, c);
      return row;
    });
  const transpose = (a) => matrix(a[0].length, a.length, (r, c) => a[c][r]);
  const dot = (a, b) => {
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
    return sum;
  };
  /** `a` times the transpose of `b`. */
  const dots = (a, b) => matrix(a.length, b.length, (r, c) => dot(a[r], b[c]));
  /** `left` times `a` times the transpose of `right`. */
  const turned = (left, a, right) => dots(left, dots(right, a));
  const blend = (mean, value, memory) =>
    matrix(mean.length, mean[0].length, (r, c) => memory * mean[r][c] + (1 - memory) * value[r][c]);

  /** Move orthonormal rows towards the eigenvectors of `spread`. */
  function follow(axes, spread) {
    // A little of the old axis keeps those along which no gradient has yet pointed.
    const little = 1e-6 * spread.reduce((trace, row, r) => trace + row[r], 1e-30), moved = dots(axes, spread);
    moved.forEach((axis, r) => {
      for (let c = 0; c < axis.length; c++) axis[c] += little * axes[r][c];
      for (const earlier of moved.slice(0, r)) {
        const shared = dot(axis, earlier);
        for (let c = 0; c < axis.length; c++) axis[c] -= shared * earlier[c];
      }
      const length = Math.sqrt(dot(axis, axis));
      for (let c = 0; c < axis.length; c++) axis[c] /= length;
    });
    return moved;
  }

  /** For one flat array of weights, with `rows` rows. */
  class Soap {
    constructor(weights, rows) {
      const columns = weights.length / rows;
      Object.assign(this, { weights, rows, columns, count: 0 });
      [this.mean, this.square] = [matrix(rows, columns), matrix(rows, columns)];
      this.spreads = [rows, columns].map((size) => matrix(size, size));
      this.axes = [rows, columns].map((size) => matrix(size, size, (r, c) => +(r === c)));
    }

    /** Only the gradient's direction counts: it is divided by its norm. */
    step(slopes, rate) {
      const { weights, rows, columns } = this, norm = Math.hypot(...slopes);
      if (!Number.isFinite(norm)) return; // a state blew up, and would take the weights along
      const gradient = matrix(rows, columns, (r, c) => slopes[r * columns + c] / (norm + 1e-8)), count = ++this.count;
      this.spreads = [gradient, transpose(gradient)].map((lines, k) => blend(this.spreads[k], dots(lines, lines), MEMORY));
      if (count < FIRST_TURNS || count % TURN_EVERY === 0) this.axes = this.axes.map((axes, k) => follow(axes, this.spreads[k]));

      const [left, right] = this.axes;
      this.mean = blend(this.mean, gradient, MOMENTUM);
      this.square = blend(this.square, turned(left, gradient, right).map((row) => row.map((value) => value * value)), MEMORY);
      const mean = turned(left, this.mean, right), meanShare = 1 - MOMENTUM ** count, squareShare = 1 - MEMORY ** count;
      const scaled = matrix(rows, columns, (r, c) => mean[r][c] / meanShare / (Math.sqrt(this.square[r][c] / squareShare) + 1e-8));
      const stride = rate * Math.min(1, count / WARM_UP);
      turned(transpose(left), scaled, transpose(right))
        .forEach((row, r) => row.forEach((value, c) => (weights[r * columns + c] -= stride * value)));
    }
  }

  ncabook.Soap = Soap;
})();
