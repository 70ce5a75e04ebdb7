; What the modes share. Each takes (ctx, chain, data, left), where `chain` points
; at the counter or the IV, and gives the cipher a buffer of one group on the
; stack. Between calls of the cipher it is free to use r0, r16, r17, X, Y and Z.

#define mode_chain   r22
#define mode_data    r20
#define mode_left    r18
#define mode_left_hi r19

#define MODE_SAVED (0x30030000|SPLIT_SAVED)

.macro enter_mode saved
    save \saved | MODE_SAVED
    move_sp -GROUP_BYTES
.endm

.macro leave_mode saved, depth
    wipe_stack \depth, 8
    point_at_stack r26, r27, 1
    wipe_bytes GROUP_BYTES
    sbiw r26, 1
    write_sp
    restore \saved | MODE_SAVED
    ret
.endm

; Goes to `again` unless nothing is left.
.macro repeat_if_left again
    cp mode_left, zero
    cpc mode_left_hi, zero
    breq 8f
    rjmp \again
8:
.endm

; Sets `chunk` to what is left, or to `most` if that is less.
.macro size_chunk chunk, most
    ldi \chunk, \most
    cp mode_left, \chunk
    cpc mode_left_hi, zero
    brsh 8f
    mov \chunk, mode_left
8:
.endm

; The same, and takes the chunk from what is left.
.macro take_chunk chunk, most
    size_chunk \chunk, \most
    sub mode_left, \chunk
    sbc mode_left_hi, zero
.endm

; Runs the macro `step` for each byte of a block. It changes r17, and keeps the carry.
.macro each_byte step
#if UNROLLED
    .rept BLOCK_BYTES
        \step
    .endr
#else
    ldi r17, BLOCK_BYTES
7:  \step
    dec r17
    brne 7b
#endif
.endm

; Runs `group` on the whole buffer, and points Y at it, where it may be already.
; Blocks that are not in use hold junk, which does no harm.
.macro cipher_on_buffer group, is_at_y=0
    .irp number, 18, 19, 20, 21, 22, 23, 24, 25
        push r\number
    .endr
    .if \is_at_y
        movw r22, r28
    .else
        point_at_stack r22, r23, 9
    .endif
    run_group \group
    .irp number, 25, 24, 23, 22, 21, 20, 19, 18
        pop r\number
    .endr
    point_at_stack r28, r29, 1
.endm
