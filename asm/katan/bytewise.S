; KATAN64 on whole bytes: sixteen steps at once to encrypt, and eight to decrypt.
;
; Call bits n+7..n of a shift register its window n, written a<n> for L1 and
; b<n> for L2. A tap at bit n + 7 sees just those bits in the next eight steps.
; No tap is below bit 9, so none of them is a bit that those steps shift in, and
; the feedback of the whole group is, with its first step in bit 7,
;
;     fa = a17 ^ a8  ^ (a13 & a4)  ^ (a2 & IR) ^ ka
;     fb = b31 ^ b18 ^ (b26 & b14) ^ (b7 & b2) ^ kb
;
; A group moves everything by a byte, so window n becomes window n + 8 with no
; shifting. The state is therefore held as overlapping windows. Only the lowest
; one of each alignment is cut from the newest bytes, and the rest are copies.
;
; Each register feeds only the other. So if L1 is a group ahead, it can give fa
; for two groups. That puts L2 a group ahead, and it gives fb for two. Encryption
; takes such turns: the first group's windows are then those 8 higher, and one
; shift of three bytes cuts a window for both groups.
;
; Decryption solves the same equations for the bytes that were shifted out.
; Counted from the state after the group, those are windows 25 and 39:
;
;     a25 = b0 ^ a16 ^ (a21 & a12) ^ (a10 & IR)  ^ ka
;     b39 = a0 ^ b26 ^ (b34 & b22) ^ (b15 & b10) ^ kb
;
; Here the unknowns are on both sides: the top four bits of a21 are the low bits
; of a25, and the top three of b34 those of b39. But these low bits depend only
; on what is known. So the product is added in two parts, the known one first.
;
; The 762 steps are 95 groups and two steps over. Groups do not line up with the
; rounds of three steps, so ka, kb and IR are expanded to a bit for each step.
; The context has a byte of ka for each group, then the same for kb. IR is a table.
;
; setup      in: key r11..r2, most significant byte first; Y points to 192 bytes
;            out: the context, there    clobbers: r2..r13, r24, r25, X, Y, r30, flags
; encrypt,   in: block r23..r16, most significant byte first; context at Y
; decrypt    out: r23..r16              clobbers: r2..r15, r24, r25, X, Y, Z, flags

#define GROUPS     96       /* the last is the short one */
#define LAST_STEPS 2
#define IR_START   0x7f     /* IR of the first eight rounds, from bit 0 */
#define IR_LAST    0        /* IR of the last round; the table checks it */

; Registers go by number. The block starts at its least significant byte, and
; the loops reuse its registers.
#define block 16
#define temp  24
#define temp2 25

#include "../pointers.inc"

; Where each shift register starts in the block.
#define L2 0
#define L1 39

; Shift a number by a bit, through the carry. List first the byte that takes it in.
.macro rotate op, bytes:vararg
    .irp byte, \bytes
        \op \byte
    .endr
.endm

.macro pair_right high, low, distance=1
    .rept \distance
        lsr \high
        ror \low
    .endr
.endm

.macro pair_left high, low, distance=1
    .rept \distance
        lsl \low
        rol \high
    .endr
.endm

; Copies the eight bits of the block from `bit` up, by the shorter shift.
.macro cut_window target, bit
    .set .Lbyte, block + ((\bit) >> 3)
    .set .Loffset, (\bit) & 7
    .if .Loffset == 0
        mov \target, .Lbyte
    .elseif .Loffset <= 4
        mov \target, .Lbyte
        mov temp, .Lbyte + 1
        pair_right temp, \target, .Loffset
    .else
        mov temp, .Lbyte
        mov \target, .Lbyte + 1
        pair_left \target, temp, 8-.Loffset
    .endif
.endm

; Y serves for ka, and X for kb.
.macro point_to_kb
    movw XL, YL
    subi XL, lo8(-(GROUPS))
    sbci XH, hi8(-(GROUPS))
.endm

; IR for each step. It goes on as IR[n + 8] = IR[n] ^ IR[n + 1] ^ IR[n + 3] ^ IR[n + 5].
    .section .progmem.irregular,"a",@progbits
irregular:
    .set .Lir, IR_START
    .set .Lstep, 0
    .rept GROUPS
        .set .Lgroup, 0
        .rept 8
            .set .Lgroup, (.Lgroup << 1) | (.Lir & 1)
            .set .Lstep, .Lstep + 1
            .if (.Lstep % 3) == 0
                .set .Lfresh, (.Lir ^ (.Lir >> 1) ^ (.Lir >> 3) ^ (.Lir >> 5)) & 1
                .set .Lir, (.Lir >> 1) | (.Lfresh << 7)
            .endif
        .endr
        .byte .Lgroup
    .endr
    .if (.Lgroup >> 7) != IR_LAST
        .error "IR_LAST does not match the table"
    .endif

; The windows of encrypt, as they are when their register's turn starts. Those on
; one line are a pair, which movw moves as one. Where a register is shifted, the
; comments say which window it has become.
;       low             high
#define b2   6
#define                 a16 7
#define a17  8
#define                 a25 9
#define b6   10         /* between turns it is b34 & b22 */
#define                 b14 11
#define a21  12
#define b18  13
#define b26  14
#define b39  15
#define b8   16
#define                 b16 17
#define b23  18
#define                 b31 19
#define b0   20
#define                 next_a16 21
#define a0   22
#define                 a8  23
#define stop temp2      /* ZL at the end of the table */

.macro three_right high, middle, low, distance=1
    .rept \distance
        lsr \high
        rotate ror, \middle, \low
    .endr
.endm

.macro three_left high, middle, low
    lsl \low
    rotate rol, \middle, \high
.endm

; XORs the product of two windows into `sum`, and destroys the first.
.macro add_and sum, first, second
    and \first, \second
    eor \sum, \first
.endm

    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
    point_to_kb
    ldi ZL, lo8(irregular)
    ldi ZH, hi8(irregular)
    ldi stop, lo8(irregular + GROUPS)

    ; L1's turn comes after one group, and L2's after two.
cut_windows:
    cut_window a25, L1+17
    cut_window a21, L1+13
    cut_window a17, L1+9
    cut_window a16, L1+8
    cut_window a8, L1+0
    cut_window b39, L2+23
    cut_window b26, L2+10
    cut_window b18, L2+2

    ; One group of fb puts L1 ahead. b2 and b14 are free to help.
first_fb:
    ld a0, X+
    cut_window b2, L2+31
    eor a0, b2
    cut_window b2, L2+26
    cut_window b14, L2+14
    add_and a0, b2, b14
    cut_window b2, L2+18
    eor a0, b2
    cut_window b6, L2+6
    and b6, b2
    cut_window b31, L2+15       ; these three overwrite the block
    cut_window b23, L2+7
    cut_window b16, L2+0
    mov b2, b18
    add_and a0, b2, b23
    rjmp l1_linear_taps

    ; L2's turn: fb of two groups, which is the new a8 and a0.
l2_old_taps:
    ld a8, X+
    eor a8, b39
    eor a8, b26
    eor a8, b6
    ld a0, X+
    eor a0, b31
    eor a0, b18

l2_new_windows:
    mov b39, b23
    movw b23, b8                ; and b31, b16
    movw b2, b0                 ; and a16, next_a16
    three_right b16, b8, b2, 2  ; b10 and b2
    mov b16, b0
    three_left b31, b23, b0     ; b15 and b7, which are the next turn's b31 and b23
    movw b6, b23
    three_left b14, b6, b0

l2_products:
    add_and a0, b14, b26
    and b6, b18                 ; for the next turn
    mov b26, b8
    mov b18, b2
    add_and a8, b8, b31         ; b10 & b15
    add_and a0, b2, b23         ; b2 & b7

    ; L1's turn: fa of two groups, which is the new b8 and b0.
l1_linear_taps:
    ld b8, Y+
    eor b8, a25
    eor b8, a16
    ld b0, Y+
    eor b0, a17
    eor b0, a8
    mov next_a16, a0
    three_right a16, a8, a0     ; a9 and a1
    movw a17, a0                ; and a25, a8

l1_irregular_tap:
    three_right a16, a8, a0     ; a10 and a2
    lpm temp, Z+
    add_and b8, temp, a8
    lpm temp, Z+
    add_and b0, temp, a0

l1_products:
    three_right a16, a8, a0, 2  ; a12 and a4
    add_and b8, a21, a8
    mov a21, a0
    three_right a16, a8, a21    ; a13, and a5, which is the next turn's a21
    add_and b0, a0, a8

next_turns:
    cpse ZL, stop
    rjmp l2_old_taps

    ; The short group has its fa, and still needs its fb.
last_fb:
    ld temp2, X
    eor temp2, b39
    eor temp2, b26
    eor temp2, b6
    mov b2, b8
    mov temp, b16
    pair_right temp, b2, 2      ; b10
    three_left b16, b8, b0      ; b15 and b7
    add_and temp2, b2, b16

    ; Only the top two bits of the short group's feedback belong in the block.
    ; Most of these windows are already in the registers where they must end.
join_windows:
    lsl b0
    rotate rol, b8, b16, b23, b31, b39
    mov block+4, b39
    three_right a16, a8, a21, 2
    mov block+6, a21
    pair_left next_a16, temp2
    bst temp2, 7
    bld block+4, 7              ; bit 0 of L1
    ret
    .size encrypt, . - encrypt

; The windows of decrypt.
#undef a0
#undef a8
#undef a17
#undef a25
#undef b0
#undef b8
#undef b18
#undef b23
#undef b26
#undef b31
#undef b39
;       low             high
#define b26  2
#define                 b31 3
#define b18  4
#define                 b23 5
#define b10  6
#define                 b15 7
#define b0   8
#define                 a0  9
#define b8   10
#define                 a8  11
#define b22  12
#define b39  13
#define a12  20         /* on its way there it is a10 */
#define                 above 21
#define a9   22
#define                 a17 23
#define a25  temp2

; XORs a bit of the block into every bit of `sum`. A skip takes as long as a com.
.macro add_bit sum, bit
    sbrc block + ((\bit) >> 3), (\bit) & 7
    com \sum
.endm

; XORs the product of two bits of the block into bit 7 of `sum`.
.macro add_product sum, first, second
    clr temp
    bst block + ((\first) >> 3), (\first) & 7
    sbrc block + ((\second) >> 3), (\second) & 7
    bld temp, 7
    eor \sum, temp
.endm

    .section .text.decrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    subi YL, lo8(-(GROUPS - 1))
    sbci YH, hi8(-(GROUPS - 1))
    point_to_kb
    ldi ZL, LAST_STEPS

    ; One step at a time, in bit 7. They are of one round, and share its key bits.
undo_last_steps:
    ld a25, Y
    add_bit a25, L2+0
    add_bit a25, L1+16
    add_product a25, L1+21, L1+12
#if IR_LAST
    add_bit a25, L1+10
#endif
    ld b39, X
    add_bit b39, L1+0
    add_bit b39, L2+26
    add_product b39, L2+34, L2+22
    add_product b39, L2+15, L2+10
    lsl a25
    rotate ror, block+7, block+6, block+5, block+4, block+3, block+2, block+1, block+0
    bst b39, 7
    bld block+4, 6              ; bit 38 of L2
    dec ZL
    brne undo_last_steps

    ; a9 and a17 are the block's top bytes as they stand.
cut_undo_windows:
    cut_window b0, L2+0
    cut_window b8, L2+8
    cut_window b10, L2+10
    cut_window b15, L2+15
    cut_window b18, L2+18
    cut_window b23, L2+23
    cut_window b26, L2+26
    cut_window b31, L2+31
    cut_window a0, L1+0
    cut_window a8, L1+8
    ldi ZL, lo8(irregular + GROUPS - 1)
    ldi ZH, hi8(irregular + GROUPS - 1)

    ; From here on, a window that has been used moves down by a byte, and takes
    ; the name that it has in the next group.
start_b39:
    ld b39, -X
    eor b39, a0
    eor b39, b26
    add_and b39, b10, b15

start_a25:
    ld a25, -Y
    eor a25, b0
    movw b0, b8                 ; and a0, a8
    movw b8, a9                 ; b8 is free until L2's turn
    pair_left a8, b8
    eor a25, a8                 ; a16
    movw a12, a9
    pair_right above, a12
    sbiw ZL, 1
    lpm temp, Z
    add_and a25, temp, a12      ; a10
    pair_right above, a12, 2

solve_a25:
    mov a9, a17
    swap a17
    andi a17, 0x0f              ; the known half of a21
    and a17, a12
    eor a17, a25                ; the low half of a25 is now right,
    mov temp, a17
    swap temp
    andi temp, 0xf0             ; and is the other half of a21
    add_and a17, temp, a12

move_undo_windows:
    mov b8, b15
    mov temp, b23
    pair_right temp, b8         ; b16
    mov b22, b23
    pair_left b22, b15
    movw b10, b18               ; and b15, b23
    movw b18, b26               ; and b23, b31

solve_b39:
    .rept 3
        lsr b31                 ; the five known bits of b34
    .endr
    mov b26, b31
    and b31, b22
    eor b31, b39                ; the low bits of b39 are now right,
    mov temp, b31
    swap temp
    lsl temp
    andi temp, 0xe0             ; and are the rest of b34
    or b26, temp
    add_and b31, temp, b22

previous_group:
    cpi ZL, lo8(irregular)
    brne start_b39

join_undo_windows:
    mov block+5, a0
    mov block+4, b31
    mov block+3, b23
    mov block+2, b15
    mov block+1, b8
    mov block+0, b0
    lsr a8
    rotate ror, block+5, block+4, block+3, block+2
    ret
    .size decrypt, . - decrypt

; In setup: the next 80 bits of the expanded key k, the earliest in bit 0 of the
; first register, and two more registers for the 16 bits that follow.
#define key   2
#define count 30

; Works out byte n + 10 by k[i + 80] = k[i] ^ k[i + 19] ^ k[i + 30] ^ k[i + 67].
.macro next_key_byte n
    mov key+\n+10, key+\n+2     ; taps 19 and 67 both start at bit 3 of a byte
    mov temp, key+\n+3
    eor key+\n+10, key+\n+8
    eor temp, key+\n+9
    pair_right temp, key+\n+10, 3
    mov temp, key+\n+3
    mov temp2, key+\n+4
    pair_left temp2, temp, 2    ; tap 30
    eor key+\n+10, temp2
    eor key+\n+10, key+\n
.endm

; Stores ka (`which` is 0) or kb (1) for one of the next three groups. Each round
; sets the bits of those of its three steps that fall in the group.
.macro store_key_bits group, which, pointer
    clr temp
    .irp round, 0, 1, 2, 3, 4, 5, 6, 7
        .set .Lsteps, ((0xe00000 >> (3 * \round)) >> (16 - (8 * \group))) & 0xff
        .if .Lsteps
            sbrc key + (\round >> 2), (2 * (\round & 3)) + \which
            ori temp, .Lsteps
        .endif
    .endr
    st \pointer, temp
.endm

    .section .text.setup,"ax",@progbits
    .global setup
    .type setup, @function
setup:
    point_to_kb
    ldi count, GROUPS / 3

    ; Two bytes of k serve eight rounds, which are three groups.
expand_to_steps:
    .irp group, 0, 1, 2
        store_key_bits \group, 0, Y+
        store_key_bits \group, 1, X+
    .endr

key_schedule:
    next_key_byte 0
    next_key_byte 1
    .irp byte, 0, 2, 4, 6, 8
        movw key+\byte, key+\byte+2
    .endr
    dec count
    breq expanded
    rjmp expand_to_steps        ; too far for a branch
expanded:
    ret
    .size setup, . - setup
