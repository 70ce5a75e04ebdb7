; All of the PRESENT-80 key update but the S-box. Including this emits no bytes.
; Before it, define key9..key0 as consecutive registers, key9 the most significant;
; `round`, which is four times the round number; and `temp`.

; Clobbers the register pair `spare`, and temp.
.macro count_and_rotate_key spare
    ; The counter belongs in bits 19..15, across two bytes. Before the rotation
    ; those are bits 38..34, all in one.
    eor key4, round

    ; Left by 61 is right by 19: two whole bytes, then three bits.
    movw \spare, key1
    movw key1, key3
    movw key3, key5
    movw key5, key7
    movw key7, key9
    movw key9, \spare
    mov temp, key0              ; supplies the bits that wrap round
    .rept 3
        lsr temp
        .irp byte, key9, key8, key7, key6, key5, key4, key3, key2, key1, key0
            ror \byte
        .endr
    .endr
.endm
