; PRESENT-80 encryption, written for clarity.
; in: `state` and `key`, most significant byte first   out: `state`   clobbers: `key`

.include "tn45def.inc"

.def round = r16
.def count = r17
.def byte  = r18
.def temp  = r19
.def bits  = r20

.dseg
state: .byte 8
key:   .byte 10

.cseg
encrypt:
    ldi   round, 1
next_round:
    rcall add_key
    rcall sbox_layer
    rcall permute
    rcall update_key
    inc   round
    cpi   round, 32
    brne  next_round
    rcall add_key
    ret

; Y = @0, and `count` = @1
.macro walk
    ldi   YL, low(@0)
    ldi   YH, high(@0)
    ldi   count, @1
.endmacro

add_key:
    walk  state, 8
add_byte:
    ldd   temp, Y+key-state
    ld    byte, Y
    eor   byte, temp
    st    Y+, byte
    dec   count
    brne  add_byte
    ret

sbox_layer:
    walk  state, 8
sbox_byte:
    ld    byte, Y
    rcall substitute
    swap  byte
    rcall substitute
    swap  byte
    st    Y+, byte
    dec   count
    brne  sbox_byte
    ret

; Puts the low nibble of `byte` through the S-box.
substitute:
    mov   ZL, byte
    andi  ZL, $0f
    ldi   ZH, 0
    subi  ZL, low(-2*sbox)
    sbci  ZH, high(-2*sbox)
    lpm   temp, Z
    andi  byte, $f0
    or    byte, temp
    ret

; Shifts the top bit of `byte` into the word @0:@1.
.macro deal
    lsl   byte
    rol   @1
    rol   @0
.endmacro

; Deals the 64 bits, like cards, to four words.
permute:
    walk  state, 8
deal_byte:
    ld    byte, Y+
    ldi   bits, 2
deal_nibble:
    deal  r0, r1
    deal  r2, r3
    deal  r4, r5
    deal  r6, r7
    dec   bits
    brne  deal_nibble
    dec   count
    brne  deal_byte
    st    -Y, r7
    st    -Y, r6
    st    -Y, r5
    st    -Y, r4
    st    -Y, r3
    st    -Y, r2
    st    -Y, r1
    st    -Y, r0
    ret

update_key:
    ldi   bits, 19          ; a rotation left by 61 is one right by 19
rotate_key:
    walk  key, 10
    ldd   byte, Y+9
    lsr   byte
rotate_byte:
    ld    byte, Y
    ror   byte
    st    Y+, byte
    dec   count             ; leaves the carry alone
    brne  rotate_byte
    dec   bits
    brne  rotate_key

    lds   byte, key         ; the top nibble goes through the S-box
    swap  byte
    rcall substitute
    swap  byte
    sts   key, byte

    mov   temp, round       ; the round number goes into bits 19..15
    lsr   temp
    ror   bits              ; was 0
    lds   byte, key+7
    eor   byte, temp
    sts   key+7, byte
    lds   byte, key+8
    eor   byte, bits
    sts   key+8, byte
    ret

sbox:
    .db   $c, $5, $6, $b, $9, $0, $a, $d, $3, $e, $f, $8, $4, $7, $1, $2
