// Runs the core on each line of cases.hex, which is a key and a block in hex, with a space between.
// It prints "result BLOCK CYCLES" for each, or "fault WHY" if the core breaks its protocol.
module present_bench;
    parameter KEY_BITS     = 80;
    parameter DECRYPT      = 0;
    parameter BOOLEAN_SBOX = 0;
    localparam PATIENCE    = 200;

    reg                 clock = 0, reset = 0, start = 0;
    reg  [KEY_BITS-1:0] key;
    reg  [63:0]         block, first_result;
    wire [63:0]         result;
    wire                done;
    integer             file, number, cycles;

    present #(.KEY_BITS(KEY_BITS), .DECRYPT(DECRYPT), .BOOLEAN_SBOX(BOOLEAN_SBOX)) core (
        .clock(clock), .reset(reset), .start(start), .key(key), .block(block),
        .result(result), .done(done));

    task tick;
        begin
            #1 clock = 1;
            #1 clock = 0;
        end
    endtask

    task check(input holds, input [8*40:1] otherwise);
        if (holds !== 1) begin
            $display("fault %0s", otherwise);
            $finish;
        end
    endtask

    task reset_core;
        begin
            {reset, start} = 2'b10;
            tick;
            reset = 0;
            repeat (40) begin
                check(!done, "done is not low after a reset");
                tick;
            end
        end
    endtask

    initial begin
        // The second reset breaks into a block.
        reset_core;
        start = 1;
        repeat (5) tick;
        reset_core;

        file = $fopen("cases.hex", "r");
        for (number = 0; $fscanf(file, "%h %h", key, block) == 2; number = number + 1) begin
            start = 1;
            tick;
            // From here on, the inputs must not matter.
            {key, block} = {KEY_BITS + 64{1'bx}};
            start = number[0];
            for (cycles = 1; done !== 1; cycles = cycles + 1) begin
                check(cycles < PATIENCE, "done never rose");
                tick;
            end
            first_result = result;
            start = 0;
            // Every third block follows the last with no gap.
            repeat (number % 3) begin
                tick;
                check(done && result === first_result, "done or the result did not hold");
            end
            $display("result %h %0d", result, cycles);
        end
        $finish;
    end
endmodule
