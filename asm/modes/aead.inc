; An AEAD's C interface. Both functions take (data, bytes, tag, ad, ad_bytes, nonce, key).
;
; The macros call_encrypt and call_decrypt come from the bench config. Each makes
; room on the stack for any state, moves C's arguments to where the routine wants
; them, and calls it. call_decrypt leaves its status in r24. SAVED is the registers
; that they change and C must keep, and each has a DEPTH, the stack that it leaves
; state in.

begin_function PREFIX_encrypt
    require_low_tables
    save SAVED
    call_encrypt
    wipe_stack ENCRYPT_DEPTH
    restore SAVED
    ret
end_function PREFIX_encrypt

begin_function PREFIX_decrypt
    require_low_tables
    save SAVED
    .irp number, 22, 23, 24, 25
        push r\number
    .endr
    call_decrypt
    wipe_stack DECRYPT_DEPTH

    ; The status may tell how the tag differs from the right one, so C gets only 0 or -1.
    neg r24
    sbc r24, r24
    mov r25, r24

    ; A mask, and no branch, decides whether the message is given out.
aead_release:
    mov r18, r24
    com r18
    .irp number, 27, 26, 31, 30
        pop r\number
    .endr
    rjmp 2f
1:  ld r0, X
    and r0, r18
    st X+, r0
2:  sbiw r30, 1
    brcc 1b
    restore SAVED
    ret
end_function PREFIX_decrypt
