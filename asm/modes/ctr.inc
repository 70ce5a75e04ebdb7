; CTR mode: XORs the data with the encryptions of successive counters, which
; both encrypts and decrypts. The counter is one big-endian number the size of a
; block, and goes up by one for each block begun.
;
; The counters do not depend on the data, so a whole group is encrypted at once.

; Copies a byte of the counter and adds the carry to it, from the lowest byte up.
.macro ctr_copy_byte
    ld r0, -Z
    st -Y, r0
    adc r0, zero
    st Z, r0
.endm

.macro ctr_add_byte
    ld r0, Y+
    ld r16, X
    eor r16, r0
    st X+, r16
.endm

; void ctr(ctx, counter, data, bytes)
begin_function PREFIX_ctr
    enter_mode ENCRYPT_SAVED
    rjmp ctr_next_group

ctr_copy_counters:
    point_at_stack r28, r29, 1+BLOCK_BYTES
#if BLOCKS > 1
    size_chunk r16, GROUP_BYTES
#endif
1:  movw r30, mode_chain
    adiw r30, BLOCK_BYTES
    sec
    each_byte ctr_copy_byte
#if BLOCKS > 1
    subi r28, lo8(-(2*BLOCK_BYTES))
    sbci r29, hi8(-(2*BLOCK_BYTES))
    subi r16, BLOCK_BYTES
    breq 2f
    brlo 2f
    rjmp 1b
2:  cipher_on_buffer encrypt_group
#else
    cipher_on_buffer encrypt_group, 1
#endif

ctr_add_keystream:
    movw r26, mode_data
#if UNROLLED && BLOCKS == 1
    cpi mode_left, BLOCK_BYTES
    cpc mode_left_hi, zero
    brsh 2f
#endif
    take_chunk r17, GROUP_BYTES
1:  ctr_add_byte
    dec r17
    brne 1b
#if UNROLLED && BLOCKS == 1
    rjmp 3f
2:  subi mode_left, BLOCK_BYTES
    sbci mode_left_hi, 0
    each_byte ctr_add_byte
3:
#endif
    movw mode_data, r26

ctr_next_group:
    repeat_if_left ctr_copy_counters
    leave_mode ENCRYPT_SAVED, GROUP_DEPTH(ENCRYPT_DEPTH)
end_function PREFIX_ctr
