; A block cipher's C interface: init, wipe, encrypt and decrypt.
;
; The macros init_key, encrypt_group and decrypt_group come from the bench
; config. Each takes the context in r25:r24 and the key or the blocks in
; r23:r22, puts the operands where the cipher wants them, and calls it. For a
; masked cipher, r23:r22 points at their shares. Each has a SAVED, the registers
; that it changes and C must keep, and a DEPTH, the stack that it leaves state in.
; The macro wipe_statics zeroes the static buffers that keys and blocks pass through.

; The cipher works on a group of BLOCKS blocks at a time.
#define GROUP_BYTES (BLOCKS * BLOCK_BYTES)

#if SHARES == 1
#define SPLIT_SAVED 0
#define SHARED(bytes) 0
#else
#define SHARED(bytes) (SHARES*(bytes))
#endif

; void init(ctx, key)
begin_function PREFIX_init
    require_low_tables
    save INIT_SAVED | SPLIT_SAVED
#if SHARES > 1
    split_into_shares KEY_BYTES
    init_key
    move_sp SHARED(KEY_BYTES)
#else
    init_key
#endif
    wipe_stack SHARED(KEY_BYTES)+INIT_DEPTH
    restore INIT_SAVED | SPLIT_SAVED
    ret
end_function PREFIX_init

; void wipe(ctx)
begin_function PREFIX_wipe
    movw r26, r24
    wipe_bytes CONTEXT_BYTES
    wipe_statics
    ret
end_function PREFIX_wipe

#if NEEDS_RANDOM && defined(UPPER_BULK_RANDOM)
; uint8_t random(void), for the few bytes that are not drawn in bulk.
; The firmware may have its own as well.
    .section .text.PREFIX_random,"ax",@progbits
    .weak PREFIX_random
PREFIX_random:
    read_sp r24, r25
    push zero
    ldi r22, 1
    clr r23
    call_cipher PREFIX_random_bytes
    pop r24
    ret
#endif

; Runs `group` on the plain blocks at r23:r22.
.macro run_group group
#if SHARES > 1
    push r22
    push r23
    split_into_shares GROUP_BYTES
    \group
    join_shares GROUP_BYTES
#else
    \group
#endif
.endm

; How deep in the stack run_group leaves state.
#if SHARES > 1
#define GROUP_DEPTH(depth) (2+SHARED(GROUP_BYTES)+(depth))
#else
#define GROUP_DEPTH(depth) (depth)
#endif

; Runs `group` on each whole group of the r21:r20 blocks at r23:r22. It leaves
; r23:r22 at the rest, and r20 at their number less BLOCKS.
.macro whole_groups group, saved, depth
    save \saved | SPLIT_SAVED
    rjmp 2f
1:  .irp number, 20, 21, 22, 23, 24, 25
        push r\number
    .endr
    run_group \group
    .irp number, 25, 24, 23, 22, 21, 20
        pop r\number
    .endr
    subi r22, lo8(-(GROUP_BYTES))
    sbci r23, hi8(-(GROUP_BYTES))
2:  subi r20, BLOCKS
    sbci r21, 0
    brcs 3f
    rjmp 1b
3:  wipe_stack \depth, 6
    restore \saved | SPLIT_SAVED
    ret
.endm

; Runs `groups` on the blocks that do not fill a group, padded on the stack.
.macro last_group groups
    subi r20, -BLOCKS
    brne 1f
    ret
1:  clr r18                     ; the bytes in those blocks
1:  subi r18, -BLOCK_BYTES
    dec r20
    brne 1b

    ldi r19, GROUP_BYTES
    sub r19, r18
2:  push zero
    dec r19
    brne 2b
    movw r30, r22
    add r30, r18
    adc r31, zero
    mov r19, r18
3:  ld r0, -Z
    push r0
    dec r19
    brne 3b

    point_at_stack r22, r23, 1
    ldi r20, BLOCKS
    clr r21
    push r18
    push r30
    push r31
    rcall \groups
    pop r31
    pop r30
    pop r18

    ldi r19, GROUP_BYTES
4:  pop r0
    subi r18, 1                 ; goes negative at the padding
    brmi 5f
    st Z+, r0
5:  dec r19
    brne 4b
    wipe_stack GROUP_BYTES
    ret
.endm

; void name(ctx, blocks, count)
.macro block_function name, group, saved, depth
begin_function \name
#if BLOCKS > 1
    rcall \name\()_groups
    last_group \name\()_groups
\name\()_groups:
#endif
    whole_groups \group, \saved, \depth
end_function \name
.endm

block_function PREFIX_encrypt, encrypt_group, ENCRYPT_SAVED, GROUP_DEPTH(ENCRYPT_DEPTH)
#if HAS_DECRYPT
block_function PREFIX_decrypt, decrypt_group, DECRYPT_SAVED, GROUP_DEPTH(DECRYPT_DEPTH)
#endif
