// Matrices and their products: all the heavy arithmetic that a rule does.
// These are plain scripts, since a page opened from file:// may not load modules.
"use strict";

(() => {
  const PAGE = 65536, BLOCK_ROWS = 4, BLOCK_BYTES = 32; // the block is multiply.wat's
  const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const floats = (base64) => new Float32Array(bytes(base64).buffer);
  const roundUp = (number, unit) => Math.ceil(number / unit) * unit;

  const hasSimd = globalThis.WebAssembly?.validate(bytes(ncabook.assembled.Float32Array));
  const memory = hasSimd && new WebAssembly.Memory({ initial: 16 });
  const compile = (code) => new WebAssembly.Instance(new WebAssembly.Module(bytes(code)), { shared: { memory } });
  const kernels = hasSimd && Object.fromEntries(
    Object.entries(ncabook.assembled).map(([kind, code]) => [kind, compile(code).exports]));
  let used = 0; // bytes of `memory`. None is given back, so keep a matrix and use it again.

  /** Row `r` starts at `r * stride` in `values`. Rows and columns are padded to whole blocks. */
  class Matrix {
    constructor(Float, rows, columns) {
      this.Float = Float;
      this.stride = roundUp(columns, BLOCK_BYTES / Float.BYTES_PER_ELEMENT);
      this.length = roundUp(rows, BLOCK_ROWS) * this.stride;
      this.view = new Float(hasSimd ? 0 : this.length);
      this.address = used;
      used += this.length * Float.BYTES_PER_ELEMENT;
      if (hasSimd && used > memory.buffer.byteLength) memory.grow(Math.ceil((used - memory.buffer.byteLength) / PAGE));
    }

    get values() {
      // Memory that grows empties every view of it.
      if (!this.view.length) this.view = new this.Float(memory.buffer, this.address, this.length);
      return this.view;
    }
  }

  /**
   * out = max(a b + bias, floor), where `a` has `rows` rows and `inner` columns. With no `bias`,
   * the product is added to `out`. If `transposed`, it is the transpose of `a` that has that shape.
   */
  function multiply(out, a, b, { rows, inner, bias = null, floor = -Infinity, transposed = false }) {
    const { stride, Float } = out, start = bias ?? out, startRow = bias ? 0 : stride;
    const aRow = transposed ? 1 : a.stride, aInner = transposed ? a.stride : 1;
    if (hasSimd) {
      const size = Float.BYTES_PER_ELEMENT;
      kernels[Float.name].multiply(out.address, size * stride, a.address, size * aRow, size * aInner,
        b.address, start.address, size * startRow, rows, inner, floor);
      return;
    }
    const sums = out.values, left = a.values, right = b.values, first = start.values;
    for (let row = 0, at = 0; row < rows; row++, at += stride) {
      for (let c = 0; c < stride; c++) sums[at + c] = first[row * startRow + c];
      for (let k = 0; k < inner; k++) {
        const value = left[row * aRow + k * aInner];
        if (value) for (let c = 0; c < stride; c++) sums[at + c] += value * right[k * stride + c];
      }
      for (let c = 0; c < stride; c++) if (sums[at + c] < floor) sums[at + c] = floor;
    }
  }

  /**
   * Add `rows` runs of `width` numbers in `from`, each times row `row` of `shares`, to runs in `out`.
   * Both are `{ matrix, starts, list, at }`: row `list` of the integers `starts` says at which
   * bytes of the matrix the runs begin, and `at` moves them all on by so many numbers.
   * A run is rounded up to whole vectors, so `shares` must end in zeros.
   */
  function addRows(out, from, shares, row, rows, width) {
    const size = shares.Float.BYTES_PER_ELEMENT, first = row * shares.stride;
    const outList = out.list * out.starts.stride, fromList = from.list * from.starts.stride;
    if (hasSimd) {
      kernels[shares.Float.name].addRows(out.matrix.address + size * out.at, out.starts.address + 4 * outList,
        from.matrix.address + size * from.at, from.starts.address + 4 * fromList, shares.address + size * first, rows, size * width);
      return;
    }
    const sums = out.matrix.values, given = from.matrix.values, factors = shares.values;
    for (let r = 0; r < rows; r++) {
      const to = out.starts.values[outList + r] / size + out.at, source = from.starts.values[fromList + r] / size + from.at;
      for (let c = 0; c < width; c++) sums[to + c] += factors[first + c] * given[source + c];
    }
  }

  Object.assign(ncabook, { bytes, floats, Matrix, multiply, addRows });
})();
