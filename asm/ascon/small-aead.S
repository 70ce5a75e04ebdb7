; Ascon-AEAD128 in little flash.
;
; One loop, `mix`, moves every byte between the caller's buffers and the state.
; Three bits of `mode` make it load the key and nonce, absorb, encrypt, decrypt,
; and write or compare the tag. The two directions differ in one bit for the
; message and one for the tag, and both are copied from T.
;
; Y is the only pointer to the state, and stays wherever a step leaves it. The
; comments give its place as an offset, such as "Y at 16".
;
; encrypt, decrypt
;     in: 40 bytes of scratch at Y; pointers to the key in r9:r8, the nonce in
;     r19:r18 and the tag in r17:r16; the associated data at r11:r10, of length
;     r25:r24; the message at r13:r12, of length r15:r14
;     out: the message, in place. encrypt writes the tag. decrypt leaves r23 zero
;     only if it is right, and writes the message even if it is not.
;     clobbers: r0..r7, r10, r11, r18..r25, X, Y, Z, flags
;
; The scratch may start with anything. It is left holding secrets, such as how a
; forged tag differs from the right one, so wipe it.

#include "small-permutation.inc"

; Each of these is the low register of a pair.
#define key         r8
#define data        r10     /* the associated data, and later the message */
#define message     r12
#define message_len r14
#define tag         r16
#define nonce       r18     /* used up before the first permutation */
#define left        r24     /* how much of `data` */
#define left_high   r25

#define mode        r22
#define status      r23     /* the OR of all sums */
#define input       r0
#define sum         r1

; The bits of `mode`. With none set, the input replaces the state's byte.
#define KEEP_SUM  0         /* the state takes the sum instead */
#define WRITE_SUM 1         /* the buffer takes the sum */
#define SQUEEZE   2         /* the buffer takes the state's byte, before anything else */

; Loading the IV leaves Z at the rotations, where it stays.
    .section .progmem.tables,"a",@progbits
tables:
    .byte AEAD_IV
    rotation_table

; The routines fall into one another, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global decrypt
    .type decrypt, @function
decrypt:
    clt
    rjmp initialize
    .size decrypt, . - decrypt

    .global encrypt
    .type encrypt, @function
encrypt:
    set
initialize:
    ldi ZL, lo8(tables)
    ldi ZH, hi8(tables)
1:  lpm input, Z+
    st Y+, input
    cpi ZL, lo8(tables + 8)
    brne 1b
    clr mode
    rcall mix_key
    movw XL, nonce
    rcall mix_16
    sbiw YL, 8
    ldi mode, 1 << KEEP_SUM
    rcall permute_and_add_key
    sbiw YL, STATE_BYTES

associated_data:
    sbiw left, 0
    breq separate_domains
    rcall mix_data
    rcall permute_8
separate_domains:
    ldd count, Y+STATE_BYTES-1
    subi count, 0x80
    std Y+STATE_BYTES-1, count

crypt_message:
    movw data, message
    movw left, message_len
    ldi mode, 1 << WRITE_SUM
    bld mode, KEEP_SUM          ; the state takes the ciphertext either way
    rcall mix_data

finalize:
    rcall mix_key
    rcall permute_and_add_key
    sbiw YL, 16
    bld mode, SQUEEZE
    clr status
    movw XL, tag
    rjmp mix_16
    .size encrypt, . - encrypt

; Permutes with 12 rounds, and mixes the key into x3 and x4. Y goes from 32 to 40.
permute_and_add_key:
    sbiw YL, 16
    ldi constant, FIRST_CONSTANT(12)
    rcall permute
    adiw YL, 24
mix_key:
    movw XL, key
mix_16:
    ldi count, 16

; Mixes `count` bytes at X with those at Y, and moves both pointers past them.
mix:
    dec count
    brmi return
    ld sum, Y
    sbrc mode, SQUEEZE
    st X, sum
    ld input, X
    eor sum, input
    or status, sum
    sbrc mode, WRITE_SUM
    st X, sum
    adiw XL, 1
    sbrc mode, KEEP_SUM
    mov input, sum
    st Y+, input
    rjmp mix

; Mixes `left` bytes at `data` into the rate, and pads them. The last block is not
; permuted. Y goes from 0 to 16, and `mode` ends as KEEP_SUM alone.
whole_block:
    rcall mix_16
    movw data, XL
    rcall permute_8
mix_data:
    movw XL, data
    sbiw left, AEAD_RATE
    brcc whole_block
last_block:
    mov count, left
    subi count, -AEAD_RATE
    rcall mix
    ldi mode, 1 << KEEP_SUM     ; which is 1, and so also the padding
    ld sum, Y
    eor sum, mode
    st Y, sum
    sub YL, left                ; `left` is minus what the block lacked
    sbc YH, left_high
return:
    ret

; Y goes from 16 to 0.
permute_8:
    ldi constant, FIRST_CONSTANT(8)
permute:
    sbiw YL, AEAD_RATE
    clr zero
    rounds
    ret
