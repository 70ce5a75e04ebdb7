; PRESENT-80 with Boolean masking, against power analysis.
;
; The rounds are those of p0p1.S, which is the file to read first. Here the
; block, the key and all that comes from them are each split into random shares
; whose XOR is the value. Key addition, P0, P1 and the key's rotation are linear,
; so they work on one share at a time. Only the S-box's four ANDs bring shares
; together, in the gate of Ishai, Sahai and Wagner (ISW, 2003).
;
; The aim is that any SHARES - 1 bytes which one call computes are independent
; of the secrets. The argument has three steps.
;
; 1. ISW is safe only if its inputs are shared independently. No AND here can
;    count on that: its inputs have been XORed with each other, or both come
;    from the same earlier bits. So every AND first refreshes one input.
; 2. The refresh and ISW are both strongly non-interfering (SNI). Together they
;    make a gate in which a probe learns at most one share, the same one of each
;    input. That is probe isolation (PINI; Cassiers and Standaert, 2020). Steps
;    that work on one share at a time have it too, and so has any circuit of
;    such parts. It holds for whole bytes, however their bits are related.
; 3. A chip also leaks the difference between a value and the one it replaces,
;    and the difference of two shares is unmasked. So each share has registers
;    and SRAM of its own, and the temps and the memory bus are zeroed between
;    shares. A difference then needs no more shares than one probe does.
;
; That says nothing of a chip's hidden state, such as the ALU's inputs, nor of
; the flags or of interrupts. The round keys keep their shares until setup is
; run again, on a key that is shared afresh.
;
; setup      in: Z points to the key's shares, 10 bytes each; Y points to 256
;            bytes for each share    out: the 32 round keys, there
;            clobbers: the key, the state's registers, r24..r27, Y, flags
; encrypt,   in: Z points to the block's shares, 8 bytes each; Y points to the
; decrypt    round keys    out: the result's shares, in place
;            clobbers: the state's registers, r24..r26, Y, flags
;
; Each share of a key or block has its most significant byte first.
; SHARES: 2 or 3, for first or second order. The state takes r0..r15 or r0..r23.

#ifndef SHARES
#define SHARES 2
#endif

; A share goes by its offset, in the registers and in a block alike.
#define SHARE0 0
#define SHARE1 8
#define SHARE2 16
#if SHARES == 2
#define EACH_SHARE SHARE0, SHARE1
#elif SHARES == 3
#define EACH_SHARE SHARE0, SHARE1, SHARE2
#else
#error "SHARES must be 2 or 3"
#endif

; Registers go by number: `row2+1+SHARE1` is the high byte of row 2 in share 1.
#define row0    0
#define row1    2
#define row2    4
#define row3    6
#define temp    24  /* a pair, which is zero between steps */
#define random  24  /* the gates' names for its halves */
#define product 25
#define pair    26  /* encrypt, decrypt: the pair of rounds, 1..16 */
#define round   26  /* setup: the round number, times ROUND_STEP */
#define shifts  27  /* setup */

#include "../pointers.inc"

; Only pair 16 has this bit set. It is the short one: round 31 and the last key.
#define SHORT_PAIR 4

; A round key's shares lie one after another, least significant byte first.
#define ROUND_KEY_BYTES (8 * SHARES)

; Where a byte of the key register is, counted from its least significant.
#define KEY_BYTE(share, byte) Z + ((share) / 8 * 10 + 9 - (byte))
#define key_top 7   /* the register of its last byte, in setup */

; The counter goes in before the rotation, where its bits are all in one byte.
#define ROUND_STEP 4

; Each of four ANDs takes two masks for each pair of shares.
#define MASKS_A_HALF (4*SHARES*(SHARES-1))

; A whole layer's masks for three shares would not leave an ATtiny1634 room for CBC.
#define HALVES_A_DRAW (4-SHARES)

#define IO_SPL 0x3d
#define IO_SPH 0x3e

#include "masked-gates.inc"

.macro clear_temps
    clr temp
    clr temp+1
.endm

; Leaves zero on the memory bus, so that the next share does not follow the last.
.macro clear_bus
    clr temp
    push temp
    pop temp
.endm

.macro begin_routine name
    .section .text.\name,"ax",@progbits
    .type \name, @function
\name:
.endm

.macro end_routine name
    .size \name, . - \name
.endm

#include "swaps.inc"

.macro exchange first, second
    mov temp, \first
    mov \first, \second
    mov \second, temp
.endm

; In a C library the generator is a C function, and saving registers round it
; for each byte would take longer than the cipher. So there the masks for
; `halves` of an S-box layer are pushed all at once, and the gates pop them.
.macro begin_masks halves
#ifdef PUSH_RANDOM_BYTES
    .irp register, pair, YL, YH, ZL, ZH
        push \register
    .endr
#if SHARES == 3
    .irp byte, 2, 3, 4, 5, 6, 7
        push row0+\byte+SHARE2
    .endr
#endif
    movw YL, row0               ; C keeps Y
    clr r1
    PUSH_RANDOM_BYTES \halves*MASKS_A_HALF
    movw row0, YL
#if SHARES == 3
    in ZL, IO_SPL
    in ZH, IO_SPH
    .irp byte, 2, 3, 4, 5, 6, 7
        ldd row0+\byte+SHARE2, Z+\halves*MASKS_A_HALF+8-\byte
    .endr
#endif
    clear_temps
#endif
.endm

.macro end_masks
#ifdef PUSH_RANDOM_BYTES
#if SHARES == 3
    .rept 6
        pop ZL
    .endr
#endif
    .irp register, ZH, ZL, YH, YL, pair
        pop \register
    .endr
#endif
.endm

.macro more_masks
#if HALVES_A_DRAW == 1
    end_masks
    begin_masks 1
#endif
.endm

; The key schedule has only one S-box to compute, and enters halfway.
#ifdef PUSH_RANDOM_BYTES
begin_routine key_sbox_masks
    begin_masks 1
    rjmp sbox_low_bytes
end_routine key_sbox_masks
#else
#define key_sbox_masks sbox_low_bytes
#endif

begin_routine sbox
    begin_masks HALVES_A_DRAW
    sbox_half 1
    more_masks
sbox_low_bytes:
    sbox_half 0
    end_masks
    ret
end_routine sbox

; The place of the generator. What stands in for it must return a uniform, fresh
; byte in r24 and change no other register. As it is here, it masks nothing.
begin_routine random_byte
    ret
end_routine random_byte

begin_routine inverse_sbox
    begin_masks HALVES_A_DRAW
    inverse_sbox_half 1
    more_masks
    inverse_sbox_half 0
    end_masks
    ret
end_routine inverse_sbox

begin_routine permute_p0
    .irp share, EACH_SHARE
        swap_bits row0+\share, row1+\share, 1, 0x55
        swap_bits row2+\share, row3+\share, 1, 0x55
        swap_bits row0+\share, row2+\share, 2, 0x33
        swap_bits row1+\share, row3+\share, 2, 0x33
        clear_temps
    .endr
    ret
end_routine permute_p0

begin_routine permute_p1
    .irp share, EACH_SHARE
        swap_bits row0+\share, row1+\share, 4, 0x0f
        swap_bits row2+\share, row3+\share, 4, 0x0f
        exchange row0+1+\share, row2+\share
        exchange row1+1+\share, row3+\share
        clear_temps
    .endr
    ret
end_routine permute_p1

; Adds the round key at Y, and leaves Y at the next.
begin_routine add_key
    .irp share, EACH_SHARE
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            ld temp, Y+
            eor row0+\byte+\share, temp
        .endr
        clear_bus
    .endr
    ret
end_routine add_key

; The caller may have left any share in any register.
begin_routine clear_state
    .irp share, EACH_SHARE
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            clr row0+\byte+\share
        .endr
    .endr
    clr temp+1
    clear_bus
    ret
end_routine clear_state

begin_routine load_block
    .irp share, EACH_SHARE
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            ldd row0+\byte+\share, Z+\share+7-\byte
        .endr
        clear_bus
    .endr
    ret
end_routine load_block

begin_routine store_block
    .irp share, EACH_SHARE
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            std Z+\share+7-\byte, row0+\byte+\share
        .endr
        clear_bus
    .endr
    ret
end_routine store_block

    .global encrypt
begin_routine encrypt
    rcall clear_state
    rcall load_block
    ldi pair, 1

odd_round:
    rcall add_key
    sbrc pair, SHORT_PAIR       ; round 31 has no partner, so it takes P1 early
    rcall permute_p1            ; to make a whole P
    rcall permute_p0
    rcall sbox

even_round:
    sbrs pair, SHORT_PAIR
    rcall permute_p1
    rcall add_key
    sbrc pair, SHORT_PAIR
    rjmp encrypted
    rcall sbox
    inc pair
    rjmp odd_round

encrypted:
    rcall store_block
    ret
end_routine encrypt

; The steps of encrypt, last first.
    .global decrypt
begin_routine decrypt
    rcall clear_state
    rcall load_block
    subi YH, -SHARES            ; as if the last round key had just been added
    adiw YL, ROUND_KEY_BYTES    ; and then one more
    ldi pair, 16

undo_even_round:
    sbrs pair, SHORT_PAIR
    rcall inverse_sbox
    sbiw YL, 2 * ROUND_KEY_BYTES
    rcall add_key
    sbrs pair, SHORT_PAIR
    rcall permute_p1

undo_odd_round:
    rcall inverse_sbox
    rcall permute_p0
    sbrc pair, SHORT_PAIR
    rcall permute_p1
    sbiw YL, 2 * ROUND_KEY_BYTES
    rcall add_key
    dec pair
    brne undo_even_round

decrypted:
    rcall store_block
    ret
end_routine decrypt

; The key register stays in SRAM, and each share of it passes through that
; share's part of the state.
    .global setup
begin_routine setup
    rcall clear_state
    ldi round, ROUND_STEP

take_round_key:
    .irp share, EACH_SHARE
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            ldd row0+\byte+\share, KEY_BYTE(\share, \byte+2)
        .endr
        clear_bus
    .endr

permute_round_key:
    mov shifts, round
    andi shifts, (32 | 1) * ROUND_STEP
    brne store_round_key        ; the odd keys and key 32 stay as they are
    rcall permute_p1
    rcall permute_p0

store_round_key:
    .irp share, EACH_SHARE
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            st Y+, row0+\byte+\share
        .endr
        clear_bus
    .endr
    cpi round, 32 * ROUND_STEP
    brne rotate_key
    ret

    ; Left by 61 is left by eight whole bytes, which the loads do, then right by
    ; three bits. The temps hold the two lowest bytes.
rotate_key:
    .irp share, EACH_SHARE
        ldd temp, KEY_BYTE(\share, 2)
        ldd temp+1, KEY_BYTE(\share, 3)
        .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
            ldd row0+\byte+\share, KEY_BYTE(\share, (\byte+4) % 10)
        .endr
        .if \share == SHARE0
            eor row0, round     ; a public value goes into one share only
        .endif

        ldi shifts, 3
1:      bst temp, 0
        lsr key_top+\share
        .irp byte, 6, 5, 4, 3, 2, 1, 0
            ror row0+\byte+\share
        .endr
        ror temp+1
        ror temp
        bld key_top+\share, 7
        dec shifts
        brne 1b

        std KEY_BYTE(\share, 0), temp
        std KEY_BYTE(\share, 1), temp+1
        .irp byte, 0, 1, 2, 3, 4, 5, 6
            std KEY_BYTE(\share, \byte+2), row0+\byte+\share
        .endr
        clr temp+1
        clear_bus
    .endr

    ; Shifted copies of the top byte put its high nibble in column 7. The byte
    ; itself is in the high half of a row, which this S-box leaves alone.
key_sbox:
    .irp share, EACH_SHARE
        mov row3+\share, key_top+\share
        .irp row, row2, row1, row0
            mov \row+\share, \row+2+\share
            lsl \row+\share
        .endr
    .endr
    rcall key_sbox_masks
    .irp share, EACH_SHARE
        .irp bit, 0, 1, 2, 3
            bst row0+2*\bit+\share, 7
            bld key_top+\share, 4+\bit
        .endr
        std KEY_BYTE(\share, 9), key_top+\share
        clear_bus
    .endr

next_round_key:
    subi round, -ROUND_STEP
    rjmp take_round_key
end_routine setup
