; A stream cipher's C interface.
;
; The macro call_xor comes from the bench config. It makes room on the stack for
; any state, moves C's arguments to where the routine wants them, and calls it.
; SAVED is the registers that it changes and C must keep, and XOR_DEPTH the stack
; that it leaves state in.

; void xor(data, bytes, nonce, counter, key)
begin_function PREFIX_xor
    require_low_tables
    save SAVED
    call_xor
    wipe_stack XOR_DEPTH
    restore SAVED
    ret
end_function PREFIX_xor
