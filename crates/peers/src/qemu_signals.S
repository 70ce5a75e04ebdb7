; Sends one byte before the program starts, and the four at RESULT when it exits.

#include <avr/io.h>

    .section .init1, "ax"
    ldi r16, _BV(TXEN0)
    sts UCSR0B, r16
    sts UDR0, r16

    .section .fini1, "ax"
    ldi r16, _BV(TXEN0)             ; Arduino's start-up turns it off
    sts UCSR0B, r16
    .irp byte, 0, 1, 2, 3
    lds r16, RESULT + \byte
    sts UDR0, r16
    .endr
    sleep
