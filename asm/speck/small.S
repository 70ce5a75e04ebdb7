; Speck-64/128 in the least flash. A round is
;
;     x = ((x >>> 8) + y) ^ key        y = (y <<< 3) ^ x
;
; One loop, `spin`, does both rotations and the key, in both directions. Each of
; its steps rotates y left by a bit and x left by a byte. So 35 steps are a
; round's y <<< 3 and x >>> 8, and 29 steps undo them. The last four steps bring
; each byte of x past one register, where a byte of the key is added.
;
; The key schedule is the same round on (l, k), with the round's number for a
; key. So setup is encrypt with the T flag set.
;
; setup      in: the little-endian key words k0 in r16..r19, l0 in r20, r22, r21,
;            r23, and l1 and l2 likewise from r2 and r6; Z points to 108 bytes
;            out: the 27 round keys, there
; encrypt    in: the little-endian words y in r16..r19 and x in r20, r22, r21, r23;
;            Z points to the round keys    out: the same registers
; decrypt    as encrypt, but with x in r23, r20, r22, r21
; All clobber r0, r1, r24..r26, Z and the flags, and setup clobbers the key.

#include "../pointers.inc"

#define ROUNDS 27

; Registers go by number, so that `y+1` is the second byte of that word. The even
; bytes of x are one pair and the odd bytes another, so one movw moves two along.
#define y     16
#define x0    20
#define x2    21
#define x1    22
#define x3    23
#define l1    2
#define l2    6
#define temp  0         /* a pair */
#define round 24
#define steps 25
#define zero  26

; The routines share their code, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global setup
    .type setup, @function
setup:
    set
    rjmp start
    .size setup, . - setup

    .global encrypt
    .type encrypt, @function
encrypt:
    clt
start:
    clr round
add_words:
    add x1, y                   ; x >>> 8 starts at x1
    adc x2, y+1
    adc x3, y+2
    adc x0, y+3
    brtc rotate_words
store_key:
    .irp byte, 3, 2, 1, 0       ; the order in which spin wants them
        st Z+, y+\byte
    .endr
    eor x1, round
rotate_words:
    ldi steps, 32 + 3
    rcall spin
    eor y, x0
    eor y+1, x1
    eor y+2, x2
    eor y+3, x3
    brtc next_round
next_l:
    .irp byte, 0, 2
        movw temp, x0+\byte
        movw x0+\byte, l1+\byte
        movw l1+\byte, l2+\byte
        movw l2+\byte, temp
    .endr
next_round:
    inc round
    cpi round, ROUNDS
    brne add_words
    ret
    .size encrypt, . - encrypt

; spin adds the key to x as it leaves it, but here the key belongs to x as spin
; finds it. Holding x one byte round, from x3, makes up the difference.
    .global decrypt
    .type decrypt, @function
decrypt:
    clt
    ldi round, ROUNDS
    subi ZL, lo8(-(4 * (ROUNDS - 1)))
    sbci ZH, hi8(-(4 * (ROUNDS - 1)))
undo_round:
    eor y, x3
    eor y+1, x0
    eor y+2, x1
    eor y+3, x2
    ldi steps, 32 - 3
    rcall spin
    sub x0, y
    sbc x1, y+1
    sbc x2, y+2
    sbc x3, y+3
    sbiw ZL, 2 * 4              ; back over this key and the one before
    dec round
    brne undo_round
    ret
    .size decrypt, . - decrypt

; Rotates y left by `steps` bits and x by as many bytes. Unless T is set, it then
; has added the key at Z to x, and Z is past that key.
    .type spin, @function
spin:
    clr zero
add_key_byte:
    brts rotate_x
    cpi steps, 4 + 1
    brsh rotate_x
    ld temp, Z+
    eor x3, temp
rotate_x:
    movw temp, x1
    movw x1, x0
    mov x0, temp+1
    mov x2, temp
rotate_y:
    lsl y
    rol y+1
    rol y+2
    rol y+3
    adc y, zero
    dec steps
    brne add_key_byte
    ret
    .size spin, . - spin
