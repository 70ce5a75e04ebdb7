; A hash's C interface: init, update, final and wipe.
;
; The macros call_init, call_update and call_final come from the bench config.
; Each moves C's arguments to where the routine wants them, and calls it. SAVED is
; the registers that they change and C must keep, and each has a DEPTH, the stack
; that it leaves state in.

; No program uses one of the three without the others, so they share the code
; that saves the registers. r30 says which was called.
begin_function PREFIX_init
    require_low_tables
    ldi r30, 0
    rjmp hash_enter

    .global PREFIX_final
    .type PREFIX_final, @function
PREFIX_final:
    ldi r30, 2
    rjmp hash_enter

    .global PREFIX_update
    .type PREFIX_update, @function
PREFIX_update:
    ldi r30, 1
hash_enter:
    save SAVED
    cpi r30, 1
    brsh 1f
    call_init
    wipe_stack INIT_DEPTH
    rjmp hash_leave

1:  breq 2f
    call_final
    wipe_stack FINAL_DEPTH
    rjmp hash_leave

2:  call_update
    wipe_stack UPDATE_DEPTH
hash_leave:
    restore SAVED
    ret
end_function PREFIX_init

begin_function PREFIX_wipe
    movw r26, r24
    wipe_bytes STATE_BYTES
    ret
end_function PREFIX_wipe
