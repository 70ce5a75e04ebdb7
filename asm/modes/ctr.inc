; CTR mode: XORs the data with the encryptions of successive counters, which
; both encrypts and decrypts. The counter is one big-endian number the size of a
; block, and goes up by one for each block begun.
;
; The counters do not depend on the data, so a whole group is encrypted at once.

; void ctr(ctx, counter, data, bytes)
begin_function PREFIX_ctr
    enter_with_buffer
ctr_next_group:
    take_chunk GROUP_BYTES, ctr_done

ctr_copy_counters:              ; r18 is the bytes that still need one
    movw r26, r28
    adiw r26, 1
1:  adiw r26, BLOCK_BYTES
    movw r30, mode_chain
    adiw r30, BLOCK_BYTES
    ldi r19, BLOCK_BYTES
    sec                         ; adds one, from the lowest byte up
2:  ld r0, -Z
    st -X, r0
    adc r0, zero
    st Z, r0
    dec r19
    brne 2b
#if BLOCKS > 1
    adiw r26, BLOCK_BYTES
    subi r18, BLOCK_BYTES
    breq 3f
    brsh 1b
3:
#endif
    cipher_on_buffer PREFIX_encrypt

ctr_add_keystream:
    movw r26, mode_data
    movw r30, r28
    adiw r30, 1
1:  ld r0, Z+
    ld r18, X
    eor r18, r0
    st X+, r18
    dec mode_chunk
    brne 1b
    movw mode_data, r26
    rjmp ctr_next_group
ctr_done:
    leave_with_buffer
end_function PREFIX_ctr
