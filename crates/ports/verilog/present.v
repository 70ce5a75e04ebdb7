// PRESENT, a round each clock cycle: the cores of Sbeiti, Silbermann, Poschmann and Paar, "Design
// Space Exploration of PRESENT Implementations for FPGAs". Verilog-2005.
//
// The clock edge that sees `start` takes `key` and `block`, which are free to change after it.
// 31 edges later `done` rises. It and `result` hold until the next `start`, which may come at
// once: 32 cycles a block. While a block is under way, `start` is ignored.
//
// The trick: the state register sits after the key addition, not before it. Loading and every
// round then end alike, in a choice of two bits XORed with a key bit, which is one 4-input LUT.
// The last key addition needs no logic of its own, and `result` comes straight from flip-flops.
module present #(
    parameter KEY_BITS     = 80,  // 80 or 128
    parameter DECRYPT      = 0,   // 1: `key` is the whole key register as encryption leaves it
    parameter BOOLEAN_SBOX = 0    // 1: sums of products in place of a table
) (
    input  wire                clock,
    input  wire                reset,  // synchronous
    input  wire                start,
    input  wire [KEY_BITS-1:0] key,
    input  wire [63:0]         block,
    output wire [63:0]         result,
    output wire                done
);
    wire       busy;
    wire [4:0] round;
    present_controller #(.DECRYPT(DECRYPT)) controller (
        .clock(clock), .reset(reset), .start(start), .busy(busy), .done(done), .round(round));

    reg  [63:0] state;
    wire [63:0] mixed;
    present_layers #(.DECRYPT(DECRYPT), .BOOLEAN_SBOX(BOOLEAN_SBOX)) layers (
        .in(state), .out(mixed));

    reg  [KEY_BITS-1:0] key_register;
    wire [KEY_BITS-1:0] next_key;
    present_key_schedule #(.KEY_BITS(KEY_BITS), .DECRYPT(DECRYPT), .BOOLEAN_SBOX(BOOLEAN_SBOX))
        schedule (.busy(busy), .round(round), .first(key), .current(key_register), .next(next_key));

    always @(posedge clock)
        if (busy || start) begin
            state        <= (busy ? mixed : block) ^ next_key[KEY_BITS-1 -: 64];
            key_register <= next_key;
        end

    assign result = state;
endmodule

// Three states, and the round counter: 1 up to 31, or down from 31 to decrypt.
module present_controller #(
    parameter DECRYPT = 0
) (
    input  wire       clock,
    input  wire       reset,
    input  wire       start,
    output wire       busy,
    output wire       done,
    output reg  [4:0] round
);
    // Each output is a bit of the code, so nothing has to be decoded.
    localparam [1:0] IDLE = 2'b00, BUSY = 2'b01, DONE = 2'b10;
    localparam [4:0] FIRST = DECRYPT ? 31 : 1, LAST = DECRYPT ? 1 : 31;

    (* fsm_encoding = "none" *) reg [1:0] phase;
    assign {done, busy} = phase;

    always @(posedge clock)
        if (reset) phase <= IDLE;
        else if (busy) phase <= round == LAST ? DONE : BUSY;
        else if (start) phase <= BUSY;

    // A bit flips when all below it carry. Written with `+`, five bits would take a carry chain.
    wire [3:0] carries = DECRYPT ? ~round[3:0] : round[3:0];
    wire [4:0] flips = {&carries[3:0], &carries[2:0], &carries[1:0], carries[0], 1'b1};

    always @(posedge clock) round <= busy ? round ^ flips : FIRST;
endmodule

// Sixteen S-boxes and then the permutation, or their inverses in the other order.
module present_layers #(
    parameter DECRYPT      = 0,
    parameter BOOLEAN_SBOX = 0
) (
    input  wire [63:0] in,
    output wire [63:0] out
);
    // The permutation is only wiring: it sends bit j of nibble n to bit 16 j + n.
    genvar n;
    generate
        for (n = 0; n < 16; n = n + 1) begin : nibble
            wire [3:0] x, y;
            present_sbox #(.INVERSE(DECRYPT), .BOOLEAN(BOOLEAN_SBOX)) sbox (.x(x), .y(y));
            if (DECRYPT) begin : backward
                assign x = {in[48+n], in[32+n], in[16+n], in[n]};
                assign out[4*n +: 4] = y;
            end else begin : forward
                assign x = in[4*n +: 4];
                assign {out[48+n], out[32+n], out[16+n], out[n]} = y;
            end
        end
    endgenerate
endmodule

// The key register's next value: `first` to begin with, and then a step forward or back.
module present_key_schedule #(
    parameter KEY_BITS     = 80,
    parameter DECRYPT      = 0,
    parameter BOOLEAN_SBOX = 0
) (
    input  wire                busy,
    input  wire [4:0]          round,
    input  wire [KEY_BITS-1:0] first,
    input  wire [KEY_BITS-1:0] current,
    output wire [KEY_BITS-1:0] next
);
    localparam TOP        = KEY_BITS - 1;
    localparam SBOXES     = KEY_BITS == 80 ? 1 : 2;
    localparam COUNTER_AT = KEY_BITS == 80 ? 15 : 62;

    // Forward: rotate left by 61, and mix. Back: mix, with the inverse S-box, and rotate right.
    wire [TOP:0] unmixed = DECRYPT ? current : {current[TOP-61:0], current[TOP -: 61]};
    wire [TOP:0] counted = unmixed ^ ({{KEY_BITS-5{1'b0}}, round} << COUNTER_AT);
    wire [TOP:0] mixed;
    wire [TOP:0] stepped = DECRYPT ? {mixed[60:0], mixed[TOP:61]} : mixed;

    assign mixed[TOP-4*SBOXES:0] = counted[TOP-4*SBOXES:0];
    genvar n;
    generate
        for (n = 0; n < SBOXES; n = n + 1) begin : nibble
            present_sbox #(.INVERSE(DECRYPT), .BOOLEAN(BOOLEAN_SBOX)) sbox (
                .x(counted[TOP-4*n -: 4]), .y(mixed[TOP-4*n -: 4]));
        end
    endgenerate

    assign next = busy ? stepped : first;
endmodule

// Each output is a function of four bits, so at best it is one LUT, however it is written.
module present_sbox #(
    parameter INVERSE = 0,
    parameter BOOLEAN = 0
) (
    input  wire [3:0] x,
    output wire [3:0] y
);
    // S(0) is the leftmost digit, so S(x) is digit ~x from the right.
    localparam [63:0] SBOX = 64'hC56B90AD3EF84712;

    function [63:0] inverse_of(input [63:0] entries);
        integer i;
        for (i = 0; i < 16; i = i + 1) inverse_of[60 - 4*entries[60 - 4*i +: 4] +: 4] = i[3:0];
    endfunction

    wire a = x[3], b = x[2], c = x[1], d = x[0];

    // No sum of products for any of these outputs has fewer terms.
    generate
        if (!BOOLEAN) begin : lookup
            localparam [63:0] TABLE = INVERSE ? inverse_of(SBOX) : SBOX;
            assign y = TABLE[{~x, 2'b00} +: 4];
        end else if (!INVERSE) begin : forward
            assign y[3] = ~b&c&d | ~a&~c&~d | a&~b&d | ~a&b&c | a&~b&c;
            assign y[2] = ~b&~c&d | ~b&c&~d | ~a&~b&~d | a&b&~c | ~a&b&c&d;
            assign y[1] = ~b&c&~d | ~a&c&~d | a&b&d | ~a&~b&c | a&~b&~c;
            assign y[0] = ~a&c&d | a&c&~d | ~a&~b&d | a&~b&~d | ~a&b&~c&~d | a&b&~c&d;
        end else begin : backward
            assign y[3] = b&c&d | ~a&~b&d | ~a&~b&c | a&b&c | ~a&b&~c&~d | a&~b&~c&~d;
            assign y[2] = ~b&~c&d | ~b&c&~d | ~a&~c&~d | a&~c&d | ~a&b&c&d;
            assign y[1] = ~a&c&~d | a&c&d | a&~b&~d | a&b&d | ~a&~b&~c&d;
            assign y[0] = ~b&~c&~d | b&~c&d | ~a&~b&~d | ~a&b&d | a&~b&c&d | a&b&c&~d;
        end
    endgenerate
endmodule
