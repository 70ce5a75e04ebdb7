; CBC mode: each plaintext block is XORed with the ciphertext block before it,
; or with the IV. The IV is left as the last ciphertext block, so that another
; call can go on from there.
;
; X points at the data, Y at the buffer and Z at the IV.

.macro cbc_chain_byte
    ld r0, X+
    ld r16, Z+
    eor r0, r16
    st Y+, r0
.endm

.macro cbc_store_byte
    ld r0, Y+
    st X+, r0
    st Z+, r0
.endm

; void cbc_encrypt(ctx, iv, blocks, count)
; Each block needs the one before, so it is encrypted alone whatever BLOCKS is.
begin_function PREFIX_cbc_encrypt
    enter_mode ENCRYPT_SAVED
    rjmp cbc_encrypt_next_block

cbc_chain:
    point_at_stack r28, r29, 1
    movw r26, mode_data
    movw r30, mode_chain
    each_byte cbc_chain_byte
    cipher_on_buffer encrypt_group

cbc_store_ciphertext:
    movw r26, mode_data
    movw r30, mode_chain
    each_byte cbc_store_byte
    movw mode_data, r26

cbc_encrypt_next_block:
    subi mode_left, 1
    sbci mode_left_hi, 0
    brcs 1f
    rjmp cbc_chain
1:  leave_mode ENCRYPT_SAVED, GROUP_DEPTH(ENCRYPT_DEPTH)
end_function PREFIX_cbc_encrypt

#if HAS_DECRYPT
.macro cbc_copy_byte
    ld r0, X+
    st Y+, r0
.endm

.macro cbc_unchain_byte
    ld r0, Y+
    ld r16, Z
    eor r0, r16
    ld r16, X
    st Z+, r16
    st X+, r0
.endm

; void cbc_decrypt(ctx, iv, blocks, count)
; All ciphertext is known, so a whole group is decrypted at once: in a copy,
; because each block is still needed as the next one's IV.
begin_function PREFIX_cbc_decrypt
    enter_mode DECRYPT_SAVED
    rjmp cbc_decrypt_next_group

cbc_copy_ciphertext:
    point_at_stack r28, r29, 1
    movw r26, mode_data
#if BLOCKS > 1
    size_chunk r16, BLOCKS
#endif
1:  each_byte cbc_copy_byte
#if BLOCKS > 1
    dec r16
    breq 2f
    rjmp 1b
2:
#endif
    cipher_on_buffer decrypt_group

cbc_unchain:
    movw r26, mode_data
#if BLOCKS > 1
    take_chunk r16, BLOCKS
1:  push r16
#else
    subi mode_left, 1
    sbci mode_left_hi, 0
#endif
    movw r30, mode_chain
    each_byte cbc_unchain_byte
#if BLOCKS > 1
    pop r16
    dec r16
    breq 2f
    rjmp 1b
2:
#endif
    movw mode_data, r26

cbc_decrypt_next_group:
    repeat_if_left cbc_copy_ciphertext
    leave_mode DECRYPT_SAVED, GROUP_DEPTH(DECRYPT_DEPTH)
end_function PREFIX_cbc_decrypt
#endif
