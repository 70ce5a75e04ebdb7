; Ascon's constants, from NIST SP 800-232. Including this emits no bytes.

#define STATE_BYTES 40
#define AEAD_RATE   16
#define HASH_RATE   8

; The initial values of x0, least significant byte first.
#define AEAD_IV 0x01, 0x00, 0x8c, 0x80, 0x00, 0x10, 0x00, 0x00
#define HASH_IV 0x02, 0x00, 0xcc, 0x00, 0x01, 0x08, 0x00, 0x00

; The round constants fall in equal steps, and every permutation ends on the same
; one. So the constant also counts the rounds, up to FIRST_CONSTANT(0).
#define CONSTANT_STEP 0x0f
#define FIRST_CONSTANT(rounds) (0x3c + CONSTANT_STEP * (rounds))
