; CBC mode: each plaintext block is XORed with the ciphertext block before it,
; or with the IV. The IV is left as the last ciphertext block, so that another
; call can go on from there.

; void cbc_encrypt(ctx, iv, blocks, count)
; Each block needs the one before, so it is encrypted alone whatever BLOCKS is.
begin_function PREFIX_cbc_encrypt
    save MODE_ARGUMENTS
    keep_arguments
cbc_encrypt_next_block:
    subi mode_left, 1
    sbci mode_left_hi, 0
    brcs cbc_encrypt_done

    movw r26, mode_data
    movw r30, mode_chain
    ldi r19, BLOCK_BYTES
1:  ld r0, Z+
    ld r18, X
    eor r18, r0
    st X+, r18
    dec r19
    brne 1b

    movw r24, mode_ctx
    movw r22, mode_data
    ldi r20, 1
    clr r21
    rcall PREFIX_encrypt

    movw r26, mode_data
    movw r30, mode_chain
    ldi r19, BLOCK_BYTES
2:  ld r0, X+
    st Z+, r0
    dec r19
    brne 2b
    movw mode_data, r26
    rjmp cbc_encrypt_next_block
cbc_encrypt_done:
    restore MODE_ARGUMENTS
    ret
end_function PREFIX_cbc_encrypt

#if HAS_DECRYPT
; void cbc_decrypt(ctx, iv, blocks, count)
; All ciphertext is known, so a whole group is decrypted at once: in a copy,
; because each block is still needed as the next one's IV.
begin_function PREFIX_cbc_decrypt
    enter_with_buffer
cbc_decrypt_next_group:
    take_chunk BLOCKS, cbc_decrypt_done

cbc_copy_ciphertext:            ; r18 is the blocks to copy
    movw r26, mode_data
    movw r30, r28
    adiw r30, 1
1:  ldi r19, BLOCK_BYTES
2:  ld r0, X+
    st Z+, r0
    dec r19
    brne 2b
#if BLOCKS > 1
    dec r18
    brne 1b
#endif
    cipher_on_buffer PREFIX_decrypt

cbc_unchain:
    movw r24, r28               ; Y is wanted as a third pointer
    adiw r28, 1
    movw r26, mode_data
1:  movw r30, mode_chain
    ldi r19, BLOCK_BYTES
2:  ld r0, Y+
    ld r18, Z
    eor r0, r18
    ld r18, X
    st Z+, r18
    st X+, r0
    dec r19
    brne 2b
#if BLOCKS > 1
    dec mode_chunk
    brne 1b
#endif
    movw mode_data, r26
    movw r28, r24
    rjmp cbc_decrypt_next_group
cbc_decrypt_done:
    leave_with_buffer
end_function PREFIX_cbc_decrypt
#endif
