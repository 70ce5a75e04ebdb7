// A thermostat that filters its readings and prints a line for each, while Timer0 keeps millis().

uint32_t result;

class Checksum : public Print {
    size_t write(uint8_t byte) override {
        result = result * 31 + byte;
        return 1;
    }
} display;

float smoothed = 20;
uint16_t readings;

void setup() {}

void loop() {
    float resistance = map(random(300, 700), 0, 1023, 1000, 30000);
    float celsius = 1 / (1 / 298.15 + log(resistance / 10000) / 3950) - 273.15;
    smoothed += (celsius - smoothed) / 8;

    String line = "reading ";
    line += readings;
    line += smoothed < 16 ? ": heating at " : ": idle at ";
    display.print(line);
    display.println(smoothed, 2);

    if (++readings == REPEATS) {
        __asm__ volatile("break" ::: "memory");
        exit(0);
    }
}
