// The core behind a shift register, since its ports would need more pins than an iCE40 has.
//
// Shift in the key and then the block, top bit first, with `start` beside the last. After `done`,
// `capture` puts the result in the block's place, and it shifts out in the same order.
module present_pins #(
    parameter KEY_BITS     = 80,
    parameter DECRYPT      = 0,
    parameter BOOLEAN_SBOX = 0
) (
    input  wire clock,
    input  wire reset,
    input  wire start,
    input  wire capture,
    input  wire serial_in,
    output wire serial_out,
    output wire done
);
    reg  [KEY_BITS-1:0] key;
    reg  [63:0]         block;
    wire [63:0]         result;
    // Registered, so that every path into the core counts towards the clock rate.
    reg                 core_reset, core_start;

    always @(posedge clock) begin
        key        <= {key[KEY_BITS-2:0], block[63]};
        block      <= capture ? result : {block[62:0], serial_in};
        core_reset <= reset;
        core_start <= start;
    end

    assign serial_out = block[63];

    // Kept whole, so that its logic cells can be counted without the wrapper's.
    (* keep_hierarchy *)
    present #(.KEY_BITS(KEY_BITS), .DECRYPT(DECRYPT), .BOOLEAN_SBOX(BOOLEAN_SBOX)) core (
        .clock(clock), .reset(core_reset), .start(core_start), .key(key), .block(block),
        .result(result), .done(done));
endmodule
