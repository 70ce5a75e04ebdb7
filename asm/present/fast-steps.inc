; The steps that the fast PRESENT variants are made of. fast.S explains them.
; Including this file emits no bytes.
;
; A `bank` is the first of eight registers that hold a state or a round key,
; least significant byte first. Each row is then a pair, which movw can copy.
; The including file defines `temp`, a pair in r16..r31, and the steps clobber it.

#ifndef PRESENT_FAST_STEPS_INC
#define PRESENT_FAST_STEPS_INC

#include "circuits.inc"
#include "sbox.inc"
#include "../pointers.inc"

; Where a byte goes when the state is crossed: 1 and 4 change places, as do 3 and 6.
#define CROSSED(byte) ((((byte) & 1) << 2) | ((byte) & 2) | ((byte) >> 2))

.macro circuit bank
    circuit_on_rows \bank, \bank+2, \bank+4, \bank+6
.endm

.macro inverse_circuit bank
    inverse_circuit_on_rows \bank, \bank+2, \bank+4, \bank+6
.endm

.macro invert_for_circuit bank
    .irp byte, 0, 1, 4, 5
        com \bank+\byte
    .endr
.endm

#include "swaps.inc"

.macro swap_single_bits bank
    swap_bits \bank, \bank+2, 1, 0x55
    swap_bits \bank+4, \bank+6, 1, 0x55
.endm

.macro swap_bit_pairs bank
    swap_bits \bank, \bank+4, 2, 0x33
    swap_bits \bank+2, \bank+6, 2, 0x33
.endm

.macro swap_nibbles bank
    swap_bits \bank, \bank+2, 4, 0x0f
    swap_bits \bank+4, \bank+6, 4, 0x0f
.endm

; For where no other move can do the crossing.
.macro cross_in_place bank
    .irp byte, 1, 3
        mov temp, \bank+\byte
        mov \bank+\byte, \bank+CROSSED(\byte)
        mov \bank+CROSSED(\byte), temp
    .endr
.endm

.macro add_previous_key bank
    .irp byte, 7, 6, 5, 4, 3, 2, 1, 0
        ld temp, -Y
        eor \bank+\byte, temp
    .endr
.endm

.macro store_key bank
    .irp byte, 0, 1, 2, 3, 4, 5, 6, 7
        st Y+, \bank+\byte
    .endr
.endm

; What tables are made of. Each of these changes the byte in .Lentry.
.macro map_entry invert
    sbox_value .Lhigh, .Lentry>>4, \invert
    sbox_value .Llow, .Lentry&15, \invert
    .set .Lentry, (.Lhigh << 4) | .Llow
.endm

.macro substitute_entry
    map_entry 0
.endm

.macro unsubstitute_entry
    map_entry 1
.endm

; The part of P2 that stays within a byte: bits 1 and 4 change places, as do 3 and 6.
.macro shuffle_entry
    .set .Lentry, (.Lentry & 0xa5) | ((.Lentry & 0x0a) << 3) | ((.Lentry & 0x50) >> 3)
.endm

; A page of 256 bytes, so that a byte in ZL is its own address. Each entry is
; its index after the macro `first`, and then any others.
.macro byte_table name, first, second, third
    .balign 256
\name:
    .set .Lindex, 0
    .rept 256
        .set .Lentry, .Lindex
        \first
        \second
        \third
        .byte .Lentry
        .set .Lindex, .Lindex + 1
    .endr
    .size \name, . - \name
.endm

#endif
