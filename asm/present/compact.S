; PRESENT-80 in little flash, at the speed of designs with large tables.
;
; The permutation deals the bits of each nibble onto four rows, so that row b
; holds bit b of every nibble. That is just the form in which a short Boolean
; circuit computes all the S-boxes at once. So a round permutes first and
; substitutes afterwards, and needs no lookup for the state. Each half of the
; block fills one byte of each row, so the code is written for a half.
;
; Decryption adds little code, and pays in cycles:
;
; - Three permutations change nothing, so two rounds without their key and
;   circuit undo one.
; - The key schedule needs a 16-byte table. It holds x ^ S(x), which one eor
;   applies, and has room for the inverse in its other nibbles. Decryption looks
;   the state up there too.
; - The key only rotates right: by 19 for a round, and by 61 more to undo it.
;
; Neither the table nor the block needs alignment.
;
; On the classic core, Y walks over the key's registers. The newer cores have no
; addresses for those, but push in one cycle, so there the key is read back from
; the stack.
;
; encrypt, decrypt
;     in: block at X, master key r0..r9, both most significant byte first
;     out: the block, in place
;     clobbers: r0..r9, r17..r25, X, Y, Z, flags
;
; ENCRYPT_ONLY: leaves out decrypt, and so needs no subroutines.
; IN_REGISTERS: keeps the block in registers too. The cycles that this saves pay
;               for a loop over nibbles, not bytes, which is shorter. It has its
;               own convention, below.

#include "../cores.inc"
#include "../pointers.inc"
#include "sbox.inc"

#ifndef ENCRYPT_ONLY
#define ENCRYPT_ONLY 0
#endif
#ifndef IN_REGISTERS
#define IN_REGISTERS 0
#endif
#if ENCRYPT_ONLY && IN_REGISTERS
#error "ENCRYPT_ONLY and IN_REGISTERS cannot be combined"
#endif

; Registers go by number, which on the classic core is their data address.
; KEY(i) is byte i from the top, and KEY_PAIR(i) is bytes i and i + 1.
; `row` is the half in hand, and `held` is the half before it. They are in the
; pairs that the circuit copies with movw.
#if IN_REGISTERS
#define KEY(index)      9-index
#define KEY_PAIR(index) 8-index
#define held1  10
#define held3  11
#define row1   12
#define row3   13
#define held0  14
#define held2  15
#define row0   16
#define row2   17
#define source 18           /* a copy of the eight above, to deal from */
#define round  26           /* ROUND_STEP times the round number */
#else
#define KEY(index)      index
#define KEY_PAIR(index) index
#define round 17
#define row0  18
#define row3  19
#define row2  20
#define row1  21
#define held0 22
#define held3 23
#define held2 24
#define held1 25
#endif

#define key_counter KEY(5)  /* bits 38..34 become 19..15 */

; Between rounds r18..r25 are free. `wrapped` is a pair: the key's bottom, on its
; way to the top. So it leaves the top byte just where a lookup wants it: in ZL
; or in `value`.
#if ENCRYPT_ONLY
#define wrapped ZL
#elif IN_REGISTERS
#define wrapped 18
#define value   19
#else
#define wrapped 18
#define value   18
#endif
#define key_byte 21
#define change   22         /* what the S-box does to a nibble */

#define zero  YH
#define temp  ZL
#define temp2 ZH

; Lines the round number up with its place in key_counter. Round 32 is negative.
#define ROUND_STEP 4

    .section .progmem.sbox_changes,"a",@progbits
sbox_changes:
    .set .Lnibble, 0
    .rept 16
        sbox_value .Lforward, .Lnibble, 0
        sbox_value .Linverse, .Lnibble, 1
#if ENCRYPT_ONLY
        .byte (.Lforward ^ .Lnibble) << 4
#else
        .byte ((.Lforward ^ .Lnibble) << 4) | (.Linverse ^ .Lnibble)
#endif
        .set .Lnibble, .Lnibble + 1
    .endr

; Loads `change` with the entry for the high nibble of ZL.
.macro look_up
    swap ZL
    andi ZL, 0x0f
    clr ZH
    subi ZL, lo8(-(sbox_changes))
    sbci ZH, hi8(-(sbox_changes))
    lpm change, Z
.endm

; Substitutes each column of the rows in place. There is a circuit for each way
; of pairing the rows. A computer search found them.
.macro sbox_circuit
#if IN_REGISTERS
    eor row2, row1
    movw temp, row1             ; and row3 into temp2
    or temp2, row2
    com row2
    or temp, row2
    eor row3, temp
    eor row0, row3
    eor row1, temp2
    eor row1, row0
    com row0
    movw temp, row1             ; and row3 into temp2
    eor temp2, row0
    or temp2, row1
    eor row2, temp2
    eor row3, row2
    and temp, row3
    eor row2, temp
    eor row1, row3
#else
    eor row2, row1
    movw temp, row2             ; and row1 into temp2
    and temp2, row2
    eor row3, temp2
    eor row2, row3
    and temp, row3
    eor row1, temp
    eor row1, row0
    movw temp, row0             ; and row3 into temp2
    eor row0, row2
    and temp, row1
    eor row3, temp
    or temp2, row1
    eor row2, temp2
    eor row1, row3
    com row3
    eor row2, row3
#endif
.endm

.macro deal_nibble
    .irp row, row3, row2, row1, row0
        lsl temp
        rol \row
    .endr
.endm

; Rotates the key right by YL bits and then by 16, and leaves YL zero.
.macro rotate_key
#if ENCRYPT_ONLY
    movw wrapped, KEY_PAIR(8)   ; shifted in a copy, so that the original can
1:  lsr KEY(9)                  ; supply up to eight bits that wrap round
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        ror KEY(\index)
    .endr
    ror wrapped
    ror ZH
    dec YL
    brne 1b
#else
1:  mov temp, KEY(9)
    lsr temp                    ; the bit that wraps round
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
        ror KEY(\index)
    .endr
    dec YL
    brne 1b
    movw wrapped, KEY_PAIR(8)
#endif
    movw KEY_PAIR(8), KEY_PAIR(6)
    movw KEY_PAIR(6), KEY_PAIR(4)
    movw KEY_PAIR(4), KEY_PAIR(2)
    movw KEY_PAIR(2), KEY_PAIR(0)
    movw KEY_PAIR(0), wrapped
.endm

; The subroutines that both directions share.
.macro rotate_and_substitute
; Rotates the key, and offers in `change` what the S-box does to its top nibble.
    .type rotate_19, @function
rotate_19:
    ldi YL, 19 - 16
rotate:
    rotate_key

; Substitutes the high nibble of `value`, then swaps the nibbles. It takes the
; inverse S-box unless YL is 0, which it is only straight after a rotation.
substitute_nibble:
    mov ZL, value
    look_up
    cpse YL, zero
    swap change
    andi change, 0xf0
    eor value, change
    swap value
return:
    ret
    .size rotate_19, . - rotate_19
.endm

; Takes the key back a round. `change` is the inverse S-box's, for its top nibble.
.macro undo_key_schedule
    eor KEY(0), change
    ldi YL, 61 - 16
    rcall rotate
    eor key_counter, round
.endm

#if !IN_REGISTERS

; The block is at X. YL is 0 between rounds, where the key starts.

#if MAPPED_REGISTERS
.macro next_key_byte register
    ld \register, Y+
.endm
#else
.macro push_round_key
    .irp index, 7, 6, 5, 4, 3, 2, 1, 0
        push KEY(\index)
    .endr
.endm

.macro next_key_byte register
    pop \register
.endm
#endif

; Adds the key, permutes and substitutes. With T set, it only permutes.
.macro state_round
next_half:
    movw held0, row0
    movw held2, row2
    ldi row0, 1                 ; a marker: it reaches the carry after 8 nibbles

add_key:
    ld temp, X+
    next_key_byte temp2
#if !ENCRYPT_ONLY
    brts permutation
#endif
    eor temp, temp2

permutation:
    deal_nibble
    deal_nibble
    brcc add_key

sbox:
#if !ENCRYPT_ONLY
    brts 1f
#endif
    sbox_circuit
1:
#if MAPPED_REGISTERS
    sbrc YL, 2                  ; four bytes into the key
    rjmp next_half
#else
    com YL                      ; negative, then as it was
    brmi next_half
#endif

store_rows:
    .irp row, row0, held0, row1, held1, row2, held2, row3, held3
        st -X, \row
    .endr
.endm

#endif

#if ENCRYPT_ONLY

.macro add_key_byte
    next_key_byte key_byte
    ld temp, X
    eor temp, key_byte
    st X+, temp
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    clr YL
#if MAPPED_REGISTERS
    clr YH
#endif
    ldi round, ROUND_STEP
#if !MAPPED_REGISTERS
next_round:
    push_round_key
    brpl next_half

add_last_key:
    add_key_byte
    subi round, 128 / 8         ; from round 32, eight steps to zero
    brne add_last_key
    ret
#endif
    state_round

key_schedule:
    eor key_counter, round
    ldi YL, 19 - 16
    rotate_key
    look_up
    eor KEY(0), change
    subi round, -ROUND_STEP
#if MAPPED_REGISTERS
    brmi add_last_key
    rjmp next_half              ; too far for a branch

add_last_key:
    add_key_byte
    sbrs YL, 3
    rjmp add_last_key
    ret
#else
    rjmp next_round
#endif
    .size encrypt, . - encrypt

#elif !IN_REGISTERS

; The routines fall into one another and share a ret, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    set                         ; T says which direction this is
    rjmp start
    .size decrypt, . - decrypt

    .global encrypt
    .type encrypt, @function
encrypt:
    clt
start:
    clr YL
    clr YH
    ldi round, ROUND_STEP

next_round:
#if !MAPPED_REGISTERS
    brmi do_round
#endif
    brts key_schedule           ; decryption only wants the last round key

; Encryption runs through this, and decryption calls it. On the newer cores both
; loops that add the key share its pushes, and N set chooses the other loop.
do_round:
#if !MAPPED_REGISTERS
    push_round_key
    brmi undo_sbox_and_key
#endif
    state_round
    brts return

key_schedule:
    eor key_counter, round
    rcall rotate_19
    eor KEY(0), change
    subi round, -ROUND_STEP
#if MAPPED_REGISTERS
    brpl next_round
#else
    rjmp next_round
#endif

undo_sbox_and_key:              ; this also adds encryption's last key
    next_key_byte key_byte
#if !MAPPED_REGISTERS
    inc YL
#endif
    ld value, X
    sbrc round, 7               ; the last key has no S-boxes after it
    rjmp 1f
    rcall substitute_nibble
    rcall substitute_nibble
1:  eor value, key_byte
    st X+, value
    sbrs YL, 3
    rjmp undo_sbox_and_key
    brtc return
    sbiw XL, 8
    subi round, ROUND_STEP
    breq return

undo_permutation:
    rcall do_round
    rcall do_round

previous_key:
    mov value, KEY(0)
    rcall substitute_nibble
    undo_key_schedule
#if MAPPED_REGISTERS
    rjmp undo_sbox_and_key
#else
    sen
    rjmp do_round
#endif
    .size encrypt, . - encrypt

    rotate_and_substitute

#else

; The block is in registers, and stays in the order in which the rows hold it.
; Whole pairs are copied to `source`, so the top half of the block is in its odd
; registers and the bottom half in its even ones. On the classic core Y walks
; over those. On the newer cores they move past one place.
;
; encrypt, decrypt
;     in: block r11, r13, r15, r17, r10, r12, r14, r16; master key r9..r0
;     out: block r19, r21, r23, r25, r18, r20, r22, r24
;     clobbers: r0..r26, Y, Z, flags
;     All are most significant byte first.

; From here, or from one more, the fourth step of two carries out of YL's low
; nibble. That ends a half.
#define FIRST_STEP 8

; The routines share a ret, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    clt                         ; T says which direction this is
start:
    clr YH
    clr round

next_round:
    brts key_schedule           ; decryption only wants the last round key

; Encryption runs through this. Decryption calls it, with T set to skip the
; circuit. Both add their last key with a whole round, whose source is the result.
do_round:
    .set .Lindex, 0
    .irp row, held3, row3, held2, row2, held1, row1, held0, row0
        eor \row, KEY(.Lindex)
        .set .Lindex, .Lindex + 1
    .endr

permutation:
    .irp index, 0, 2, 4, 6
        movw source+\index, held1+\index
    .endr
    ldi YL, FIRST_STEP + 1

next_half:
    movw held0, row0
    movw held1, row1
    ldi row0, 0b10101010        ; sets the carry after each byte's first nibble

next_byte:
#if MAPPED_REGISTERS
    ldd temp, Y+source-FIRST_STEP
#else
    mov temp, source+1          ; crossed over, so the second turn has the even ones
    mov temp2, source
    .irp index, 0, 2, 4
        movw source+\index, source+\index+2
    .endr
    movw source+6, temp
#endif
1:  deal_nibble
    brcs 1b
    subi YL, -2
    brhs next_byte

sbox:
    brts 1f
    sbox_circuit
1:  lsr YL                      ; back to FIRST_STEP, with a carry if it was odd
    brcs next_half
    brts return

key_schedule:
    subi round, -ROUND_STEP
    brmi return
    eor key_counter, round
    rcall rotate_19
    eor KEY(0), change
    rjmp next_round
    .size encrypt, . - encrypt

    rotate_and_substitute

    .global decrypt
    .type decrypt, @function
decrypt:
    set
    rcall start

undo_key_and_permutation:
    rcall do_round
    subi round, ROUND_STEP
    breq return
    rcall permutation

undo_sbox:
#if MAPPED_REGISTERS
; The key's top byte lies just below the rows. So the loop starts half-way
; through a spare byte above them, and ends half-way through that one.
    ldi YL, row2 + 1
1:  rcall substitute_nibble
    st Y, value
    ld value, -Y
    rcall substitute_nibble
    cpi YL, KEY(0)
    brne 1b
#else
1:  mov value, held1            ; YL is still FIRST_STEP, so it counts the bytes
    rcall substitute_nibble
    rcall substitute_nibble
    .irp index, 0, 1, 2, 3, 4, 5, 6
        mov held1+\index, held1+\index+1
    .endr
    mov row2, value
    inc YL
    sbrs YL, 4
    rjmp 1b
    mov value, KEY(0)
    rcall substitute_nibble
#endif

previous_key:
    undo_key_schedule
    rjmp undo_key_and_permutation
    .size decrypt, . - decrypt

#endif
