; The PRESENT key register, from r0 upwards, and all of its update but the S-box.
; Including this file emits no bytes. The including file defines KEY_BITS, the
; pair `temp`, and `round`: a register in r16..r31 that starts as ROUND_STEP.
;
; Rotating left by 61 is left by eight whole bytes, then right by three bits. The
; bytes need not move: .Lturn records which register now holds the lowest.

#ifndef PRESENT_FAST_KEY_INC
#define PRESENT_FAST_KEY_INC

; The round counter belongs across two bytes, but before the rotation those bits
; are all in one.
#if KEY_BITS == 80
#define COUNTER_BYTE 4  /* bits 38..34 become 19..15 */
#define ROUND_STEP   4
#elif KEY_BITS == 128
#define COUNTER_BYTE 0  /* bits 5..1 become 66..62 */
#define ROUND_STEP   2
#else
#error "KEY_BITS must be 80 or 128"
#endif

; The registers that hold a byte of the key register, and of the round key.
#define KEY_LENGTH      (KEY_BITS / 8)
#define KEY(byte)       (((byte) + .Lturn) % KEY_LENGTH)
#define KEY_TOP         KEY(KEY_LENGTH - 1)
#define ROUND_KEY(byte) KEY(KEY_LENGTH - 8 + (byte))

    .set .Lturn, 0

.macro copy_round_key bank
    .irp byte, 0, 2, 4, 6
        movw \bank+\byte, ROUND_KEY(\byte)
    .endr
.endm

.macro count_and_turn_key
    eor KEY(COUNTER_BYTE), round
    subi round, -ROUND_STEP
    .set .Lturn, (.Lturn + KEY_LENGTH - 8) % KEY_LENGTH
.endm

; Right by one bit. `temp` starts as the lowest byte, to supply the bits that wrap.
.macro shift_key
    lsr temp
    .set .Lbyte, KEY_LENGTH
    .rept KEY_LENGTH
        .set .Lbyte, .Lbyte - 1
        ror KEY(.Lbyte)
    .endr
.endm

.macro count_and_rotate_key
    count_and_turn_key
    mov temp, KEY(0)
    .rept 3
        shift_key
    .endr
.endm

; Moves the bytes after all, so that a loop finds the lowest in r0 again.
; This is for 80-bit keys only.
.macro straighten_key
    ; Five pairs make one cycle, however far they have turned.
    movw temp, 0
    .set .Lbyte, 0
    .rept 4
        movw .Lbyte, KEY(.Lbyte)
        .set .Lbyte, KEY(.Lbyte)
    .endr
    movw .Lbyte, temp
    .set .Lturn, 0
.endm

; The whole rotation in fewer bytes and more cycles. It leaves the key straight.
.macro count_and_rotate_key_in_a_loop
    count_and_turn_key
    straighten_key
    mov temp, KEY(0)
    ldi temp+1, 3
1:  shift_key
    dec temp+1
    brne 1b
.endm

#endif
