;; The two products of dense.js. Addresses and strides are in bytes. This is the form for 32-bit floats:
;; `python -m ncabook.publish.demos.assemble` derives the 64-bit one, and writes multiply.js.
(module
  (import "shared" "memory" (memory 1))

  ;; out[r, c] = max(start[r, c] + the sum over k of a[r, k] b[k, c], floor)
  ;; Four rows by two vectors at a time, so that eight running sums stay in registers.
  (func (export "multiply")
    (param $out i32) (param $stride i32) ;; of `out` and of `b`: a multiple of 32
    (param $a i32) (param $aRow i32) (param $aInner i32)
    (param $b i32) (param $start i32) (param $startRow i32)
    (param $rows i32) (param $inner i32) ;; both above zero
    (param $floor f32)
    (local $column i32) (local $left i32) (local $at i32) (local $aAt i32) (local $bAt i32)
    (local $a1 i32) (local $a2 i32) (local $a3 i32)
    (local $low v128) (local $high v128) (local $value v128)
    (local $low0 v128) (local $low1 v128) (local $low2 v128) (local $low3 v128)
    (local $high0 v128) (local $high1 v128) (local $high2 v128) (local $high3 v128)

    (local.set $a1 (local.get $aRow))
    (local.set $a2 (i32.mul (local.get $aRow) (i32.const 2)))
    (local.set $a3 (i32.mul (local.get $aRow) (i32.const 3)))
    (loop $nextRows
      (local.set $column (i32.const 0))
      (loop $nextColumns
        (local.set $at (i32.add (local.get $start) (local.get $column)))
        (local.set $low0 (v128.load (local.get $at)))
        (local.set $high0 (v128.load offset=16 (local.get $at)))
        (local.set $at (i32.add (local.get $at) (local.get $startRow)))
        (local.set $low1 (v128.load (local.get $at)))
        (local.set $high1 (v128.load offset=16 (local.get $at)))
        (local.set $at (i32.add (local.get $at) (local.get $startRow)))
        (local.set $low2 (v128.load (local.get $at)))
        (local.set $high2 (v128.load offset=16 (local.get $at)))
        (local.set $at (i32.add (local.get $at) (local.get $startRow)))
        (local.set $low3 (v128.load (local.get $at)))
        (local.set $high3 (v128.load offset=16 (local.get $at)))

        (local.set $aAt (local.get $a))
        (local.set $bAt (i32.add (local.get $b) (local.get $column)))
        (local.set $left (local.get $inner))
        (loop $nextInner
          (local.set $low (v128.load (local.get $bAt)))
          (local.set $high (v128.load offset=16 (local.get $bAt)))
          (local.set $value (v128.load32_splat (local.get $aAt)))
          (local.set $low0 (f32x4.add (local.get $low0) (f32x4.mul (local.get $value) (local.get $low))))
          (local.set $high0 (f32x4.add (local.get $high0) (f32x4.mul (local.get $value) (local.get $high))))
          (local.set $value (v128.load32_splat (i32.add (local.get $aAt) (local.get $a1))))
          (local.set $low1 (f32x4.add (local.get $low1) (f32x4.mul (local.get $value) (local.get $low))))
          (local.set $high1 (f32x4.add (local.get $high1) (f32x4.mul (local.get $value) (local.get $high))))
          (local.set $value (v128.load32_splat (i32.add (local.get $aAt) (local.get $a2))))
          (local.set $low2 (f32x4.add (local.get $low2) (f32x4.mul (local.get $value) (local.get $low))))
          (local.set $high2 (f32x4.add (local.get $high2) (f32x4.mul (local.get $value) (local.get $high))))
          (local.set $value (v128.load32_splat (i32.add (local.get $aAt) (local.get $a3))))
          (local.set $low3 (f32x4.add (local.get $low3) (f32x4.mul (local.get $value) (local.get $low))))
          (local.set $high3 (f32x4.add (local.get $high3) (f32x4.mul (local.get $value) (local.get $high))))
          (local.set $aAt (i32.add (local.get $aAt) (local.get $aInner)))
          (local.set $bAt (i32.add (local.get $bAt) (local.get $stride)))
          (br_if $nextInner (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))

        (local.set $value (f32x4.splat (local.get $floor)))
        (local.set $at (i32.add (local.get $out) (local.get $column)))
        (v128.store (local.get $at) (f32x4.pmax (local.get $low0) (local.get $value)))
        (v128.store offset=16 (local.get $at) (f32x4.pmax (local.get $high0) (local.get $value)))
        (local.set $at (i32.add (local.get $at) (local.get $stride)))
        (v128.store (local.get $at) (f32x4.pmax (local.get $low1) (local.get $value)))
        (v128.store offset=16 (local.get $at) (f32x4.pmax (local.get $high1) (local.get $value)))
        (local.set $at (i32.add (local.get $at) (local.get $stride)))
        (v128.store (local.get $at) (f32x4.pmax (local.get $low2) (local.get $value)))
        (v128.store offset=16 (local.get $at) (f32x4.pmax (local.get $high2) (local.get $value)))
        (local.set $at (i32.add (local.get $at) (local.get $stride)))
        (v128.store (local.get $at) (f32x4.pmax (local.get $low3) (local.get $value)))
        (v128.store offset=16 (local.get $at) (f32x4.pmax (local.get $high3) (local.get $value)))
        (local.set $column (i32.add (local.get $column) (i32.const 32)))
        (br_if $nextColumns (i32.lt_u (local.get $column) (local.get $stride))))

      (local.set $out (i32.add (local.get $out) (i32.mul (local.get $stride) (i32.const 4))))
      (local.set $a (i32.add (local.get $a) (i32.mul (local.get $aRow) (i32.const 4))))
      (local.set $start (i32.add (local.get $start) (i32.mul (local.get $startRow) (i32.const 4))))
      (local.set $rows (i32.sub (local.get $rows) (i32.const 4)))
      (br_if $nextRows (i32.gt_s (local.get $rows) (i32.const 0)))))

  ;; out[outRows[r] + c] += shares[c] from[fromRows[r] + c], where both lists are of bytes
  (func (export "addRows")
    (param $out i32) (param $outRows i32) (param $from i32) (param $fromRows i32)
    (param $shares i32) (param $rows i32) (param $width i32) ;; the last two above zero
    (local $column i32) (local $listed i32) (local $at i32) (local $share v128)

    (loop $nextColumn
      (local.set $share (v128.load (i32.add (local.get $shares) (local.get $column))))
      (local.set $listed (i32.shl (local.get $rows) (i32.const 2)))
      (loop $nextRow
        (local.set $listed (i32.sub (local.get $listed) (i32.const 4)))
        (local.set $at (i32.add (local.get $out) (i32.load (i32.add (local.get $outRows) (local.get $listed)))))
        (v128.store (local.get $at) (f32x4.add (v128.load (local.get $at)) (f32x4.mul (local.get $share)
          (v128.load (i32.add (local.get $from) (i32.load (i32.add (local.get $fromRows) (local.get $listed))))))))
        (br_if $nextRow (local.get $listed)))
      (local.set $out (i32.add (local.get $out) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (local.set $column (i32.add (local.get $column) (i32.const 16)))
      (br_if $nextColumn (i32.lt_u (local.get $column) (local.get $width))))))
