; PRESENT-80 in the least flash, at whatever cost in cycles.
;
; One loop does the S-boxes, the permutation and the key's rotation. Bit b of
; nibble n belongs at 16b + n, so the new state is four rows of 16 bits, and
; each nibble shifts one bit into each row. The key rotates left by 61, which is
; right by 19. The key and the rows lie together in registers, which are also
; data addresses, so a pointer can shift them all right in one sweep.
;
; The rows are stored at X with the round key added, and a pass reads them back,
; a nibble for each sweep. It makes 19 sweeps: the first three put junk in the
; rows, and the other 16 push it out. The last store is the result.
;
; Decryption has no inverse loop. Three permutations change nothing, and nor do
; 80 sweeps of the key. So two passes without S-boxes, of 61 sweeps in all, undo
; the movement of one. Five passes undo a round:
;
;     42 and 19 sweeps   move the state and the key back
;     19 sweeps          move them forward again, with inverse S-boxes, which so
;                        meet the bits that the round's S-boxes made
;     42 and 19 sweeps   move them back
;
; The table holds x ^ S(x), so one eor substitutes a nibble and spares its
; neighbour. It may lie anywhere.
;
; The newer cores have no addresses for registers. There the sweep and the store
; are written out, which is longer and much quicker.
;
; encrypt, decrypt
;     in: block at X, master key r6..r15, both most significant byte first
;     out: the block, in place
;     clobbers: r0, r5..r25, X, Y, Z, flags
;
; ENCRYPT_ONLY: leaves out decrypt, so that all passes are alike. The block then
;               comes in r16..r23, and X is only where the result goes.

#include "../cores.inc"
#include "sbox.inc"

#ifndef ENCRYPT_ONLY
#define ENCRYPT_ONLY 0
#endif

; Registers go by number, which on the classic core is their data address. Its
; sweep relies on the rows starting at 16.
#define pair        0       /* two nibbles of the block, the current one high */
#define cell        5       /* whatever a pointer is at; adjoins the key */
#define key_top     6
#define key_counter 11      /* bits 38..34 become 19..15 */
#define key_bottom  15
#define rows        16
#define round       24      /* ROUND_STEP times the round number */
#define sweeps      25      /* SWEEPS(how many are left) */
#define change      28      /* what the S-box does to a nibble */
#define mode        29

#include "../pointers.inc"
#define zero ZH             /* on the classic core, except within look_up */

; Lines the round number up with its place in key_counter. Round 32 is negative.
#define ROUND_STEP 4

; The bits of `mode`. Going forward it never changes. Going back it is a single
; bit, which moves down a place after each of the five passes.
#define ADD_KEY    0        /* the store after this pass adds the round key */
#define LONG       1        /* 42 sweeps, not 19 */
#define SUBSTITUTE 2        /* S-boxes, and the round number */
#define FIRST_PASS 4
#define KEY_ONLY   6        /* sweeps leave the rows alone */
#define FORWARD    7

#define FORWARD_ROUND ((1 << FORWARD) | (1 << SUBSTITUTE))

; A byte is fetched when 16, 14, ... or 2 sweeps are left. They are counted in
; steps that make this cheap to tell.
#if ENCRYPT_ONLY
; Subtracting 128 + 7 borrows whenever it leaves an odd count. The sevens mount
; up, so it also borrows when it leaves 18.
#define SWEEPS(count) (((count) * (128 + 7)) & 0xff)
#else
; An odd count has bit 7 set, so one comparison finds the small, even ones.
#define SWEEPS(count) (((count) * (128 + 1)) & 0xff)
#endif

; The high nibbles are for x. The low ones are for the inverse S-box of x or,
; where that is not needed, for x + 8.
    .section .progmem.sbox_changes,"a",@progbits
sbox_changes:
    .set .Lnibble, 0
    .rept 16 >> ENCRYPT_ONLY
#if ENCRYPT_ONLY
        .set .Lother, .Lnibble + 8
        sbox_value .Llow, .Lother, 0
#else
        .set .Lother, .Lnibble
        sbox_value .Llow, .Lother, 1
#endif
        sbox_value .Lhigh, .Lnibble, 0
        .byte ((.Lhigh ^ .Lnibble) << 4) | (.Llow ^ .Lother)
        .set .Lnibble, .Lnibble + 1
    .endr

; The routines share nearly all of their code, so they share a section.
    .section .text.encrypt,"ax",@progbits
    .global encrypt
    .type encrypt, @function
encrypt:
#if !ENCRYPT_ONLY
    ldi mode, FORWARD_ROUND | (1 << ADD_KEY)
start:
#endif
    clr round
#if MAPPED_REGISTERS
    clr zero
#elif !ENCRYPT_ONLY
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        ld rows+\index, X+
    .endr
    sbiw XL, 8
#endif

store:                          ; X goes up over the block
#if MAPPED_REGISTERS
    ldi ZL, key_top
1:  ld cell, Z+
#if ENCRYPT_ONLY
    ldd pair, Z+rows-key_top-1
#else
    ld pair, X
    cpse round, zero            ; the first store fills the rows from the block
    ldd pair, Z+rows-key_top-1
    std Z+rows-key_top-1, pair
    sbrc mode, ADD_KEY
#endif
    eor pair, cell
    st X+, pair
    cpi ZL, key_top + 8
    brne 1b
#else
#if !ENCRYPT_ONLY
    sbrs mode, ADD_KEY
    rjmp 1f
#endif
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        eor rows+\index, key_top+\index
    .endr
1:  .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        st X+, rows+\index
    .endr
#endif

next_round:
#if !ENCRYPT_ONLY
    sbrs mode, FORWARD
    rjmp next_pass_back
#endif
    subi round, -ROUND_STEP
#if MAPPED_REGISTERS || ENCRYPT_ONLY
    brmi return
#else
    brpl pass                   ; `return` is too far for a branch
    ret
#endif

pass:
    ldi sweeps, SWEEPS(19)
#if !ENCRYPT_ONLY
    sbrc mode, LONG
long_pass:
    ldi sweeps, SWEEPS(80 - (2 * 19))
    sbrc mode, SUBSTITUTE
#endif
    eor key_counter, round

next_nibble:                    ; X comes back down
#if ENCRYPT_ONLY
    brcs 1f                     ; the first time, from counting the round
#else
    cpi sweeps, 16 + 1
    brsh 1f
#endif
    ld pair, -X
1:  swap pair
    rcall look_up
    eor change, pair            ; the top four bits are now the S-box's output

sweep:
#if MAPPED_REGISTERS
    ori change, 0x0f            ; a one for each row, to shift into the half carry
    mov cell, key_bottom        ; shifted first, to give the bit that wraps round
    ldi ZL, cell
1:  ld cell, Z
    ror cell
    st Z+, cell
    sbrc ZL, 4                  ; within the key,
    sbrc ZL, 0                  ; or within a row,
    rjmp 1b                     ; the carry goes on to the next byte
    lsl change                  ; a row starts with a new bit
#if !ENCRYPT_ONLY
    sbrs mode, KEY_ONLY
#endif
    brhs 1b
#else
    mov ZL, key_bottom
    lsr ZL                      ; the bit that wraps round
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
        ror key_top+\index
    .endr
#if !ENCRYPT_ONLY
    sbrc mode, KEY_ONLY
    rjmp 1f
#endif
    .irp index, 0, 2, 4, 6
        lsl change
        ror rows+\index
        ror rows+\index+1
    .endr
1:
#endif
    subi sweeps, SWEEPS(1)
    brne next_nibble

key_sbox:
    mov pair, key_top
    rcall look_up
    eor key_top, change
    rjmp store
    .size encrypt, . - encrypt

#if !ENCRYPT_ONLY
; Takes only the key through the rounds, and stores the block plus the last round
; key. On the newer cores adding a key changes the rows, so it waits till the end.
    .global decrypt
    .type decrypt, @function
decrypt:
#if MAPPED_REGISTERS
    ldi mode, FORWARD_ROUND | (1 << KEY_ONLY) | (1 << ADD_KEY)
    rcall start
#else
    ldi mode, FORWARD_ROUND | (1 << KEY_ONLY)
    rcall start
    ldi mode, 1 << ADD_KEY
    sbiw XL, 8
    rjmp store
#endif

next_pass_back:
    lsr mode
    brcc pass                   ; the carry is ADD_KEY, which ends a round

previous_round:
    ldi mode, 1 << FIRST_PASS
    subi round, ROUND_STEP
    brne long_pass              ; or return, by way of a lookup that does no harm
    .size decrypt, . - decrypt
#endif

; Sets the high nibble of `change` to what the S-box does to the high nibble of
; `pair`, and clears the rest.
    .type look_up, @function
look_up:
    mov ZL, pair
    swap ZL
    andi ZL, 0x0f >> ENCRYPT_ONLY
#if !MAPPED_REGISTERS
    clr ZH
#endif
    subi ZL, lo8(-(sbox_changes))
    sbci ZH, hi8(-(sbox_changes))
    lpm change, Z
#if MAPPED_REGISTERS
    clr zero
#endif
#if ENCRYPT_ONLY
    sbrc pair, 7
#else
    sbrs mode, SUBSTITUTE
    clr change
    sbrs mode, FORWARD
#endif
    swap change
    andi change, 0xf0
return:
    ret
    .size look_up, . - look_up
