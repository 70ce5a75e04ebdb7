; Masked swaps between rows of bits. A row is a register pair, given by its number.
; The including file defines `temp`, a pair in r16..r31 that they clobber.

; Moves the bits of `byte` by `distance`, with lsl or lsr as `op`. The caller
; masks, so for a distance of 4 one swap serves in either direction.
.macro shift op, byte, distance
    .if \distance == 4
        swap \byte
    .else
        .rept \distance
            \op \byte
        .endr
    .endif
.endm

; Exchanges the bits of row `upper` under `mask` with the bits of row `lower`
; that are `distance` places higher, by XORing their difference into both.
; No bit crosses from one byte of a row to the other.
.macro swap_bits lower, upper, distance, mask
    movw temp, \lower
    .irp half, 0, 1
        shift lsr, temp+\half, \distance
        eor temp+\half, \upper+\half
        andi temp+\half, \mask
        eor \upper+\half, temp+\half
        shift lsl, temp+\half, \distance
        eor \lower+\half, temp+\half
    .endr
.endm
