; What the C interface and the modes share.
;
; avr-gcc passes arguments in r25:r24, r23:r22 and so on downwards. A function
; must keep r2..r17 and Y, and leave r1 zero.

#define zero r1
#define IO_SPL  0x3d
#define IO_SPH  0x3e
#define IO_SREG 0x3f

; The stack depths above depend on the length of a return address.
#ifdef __AVR_3_BYTE_PC__
#define LONG_RETURNS 1
#else
#define LONG_RETURNS 0
#endif

; Each function has its own section, so that --gc-sections can drop it.
.macro begin_function name
    .section .text.\name,"ax",@progbits
    .global \name
    .type \name, @function
\name:
.endm

.macro end_function name
    .size \name, . - \name
.endm

; The cipher is in another file, which the linker may put out of rcall's reach.
.macro call_cipher target
#ifdef __AVR_HAVE_JMP_CALL__
    call \target
#else
    rcall \target
#endif
.endm

; lpm reaches only the first 64 KB, where a linker puts the tables unless the whole
; program is moved, as a bootloader is. Without its tables a cipher can give its
; key away, so this hangs instead. It changes r30.
.macro require_low_tables
#if READS_LOW_FLASH && defined(__AVR_HAVE_ELPM__)
    ldi r30, hh8(low_tables)
9:  cpse r30, zero
    rjmp 9b
#endif
.endm

#if READS_LOW_FLASH && defined(__AVR_HAVE_ELPM__)
    .section .progmem.gcc.PREFIX_low_tables,"a",@progbits
low_tables:
#endif

; Pushes each register whose bit is set in `mask`.
.macro save mask
    .irp number, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29
        .if ((\mask) >> \number) & 1
            push r\number
        .endif
    .endr
.endm

.macro restore mask
    .irp number, 29, 28, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2
        .if ((\mask) >> \number) & 1
            pop r\number
        .endif
    .endr
.endm

.macro read_sp low, high
    in \low, IO_SPL
#ifdef __AVR_SP8__
    clr \high
#else
    in \high, IO_SPH
#endif
.endm

; Sets a pair from r16 up to SP + `offset`.
.macro point_at_stack low, high, offset
    read_sp \low, \high
    subi \low, lo8(-(\offset))
    sbci \high, hi8(-(\offset))
.endm

; Sets SP to X, and changes r0. An interrupt must not see half of the move.
.macro write_sp
#if defined(__AVR_SP8__)
    out IO_SPL, r26
#elif __AVR_ARCH__ >= 100
    out IO_SPL, r26             ; newer cores now hold interrupts until SPH is written
    out IO_SPH, r27
#else
    in r0, IO_SREG
    cli
    out IO_SPH, r27
    out IO_SREG, r0             ; one more instruction runs before any interrupt
    out IO_SPL, r26
#endif
.endm

.macro move_sp bytes
    point_at_stack r26, r27, \bytes
    write_sp
.endm

; The glue of a large cipher spends flash on speed, as the cipher does.
#if UNROLLED
#define LOOP_STEP 8
#else
#define LOOP_STEP 1
#endif

.macro store_zero
    st X+, zero
.endm

.macro push_zero
    push zero
.endm

; Runs the macro `step` `count` times. It changes Z.
.macro repeat count, step
    .if (\count) < 2 * LOOP_STEP
        .rept \count
            \step
        .endr
    .else
        .rept (\count) % LOOP_STEP
            \step
        .endr
        ldi r30, lo8((\count) / LOOP_STEP)
        .if (\count) / LOOP_STEP > 255
            ldi r31, hi8((\count) / LOOP_STEP)
        .endif
6:      .rept LOOP_STEP
            \step
        .endr
        .if (\count) / LOOP_STEP > 255
            sbiw r30, 1
        .else
            dec r30
        .endif
        brne 6b
    .endif
.endm

; Zeroes the `bytes` at X.
.macro wipe_bytes bytes
    repeat \bytes, store_zero
.endm

; Zeroes the free stack down to `state` bytes beyond `harmless` others, if there
; is any state. It changes r0, X and Z.
.macro wipe_stack state, harmless=0
    .if \state
        read_sp r26, r27
        repeat (\state)+(\harmless), push_zero
        write_sp
    .endif
.endm
