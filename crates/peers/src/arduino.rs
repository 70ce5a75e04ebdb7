//! Building a sketch on Debian's Arduino core.

use std::path::Path;

use crate::{Gcc, Tool, ToolError};

const ROOT: &str = "/usr/share/arduino/hardware/arduino/avr";
/// All but USB, networking and `tone`, which the IDE would leave in its archive.
const CORE: &str = "main.cpp abi.cpp hooks.c wiring.c wiring_analog.c wiring_digital.c WInterrupts.c \
    HardwareSerial.cpp HardwareSerial0.cpp Print.cpp Stream.cpp WMath.cpp WString.cpp";

impl Gcc {
    /// A build of `sketch` for an Uno (`atmega328p`) or a Mega (`atmega2560`), at 16 MHz.
    pub fn arduino(device: &str, sketch: &str) -> Self {
        let (root, variant) =
            (Path::new(ROOT), if device == "atmega2560" { "mega" } else { "standard" });
        assert!(root.is_dir(), "there is no Arduino core: on Debian, install arduino-core-avr");
        let folders = ["cores/arduino", &format!("variants/{variant}"), "libraries/EEPROM/src"];
        let build = Self::new(device)
            .by_extension()
            .flags(folders.map(|folder| format!("-I{ROOT}/{folder}")))
            .flags([
                "-Os",
                "-gdwarf-2",
                "-std=gnu++11",
                "-fno-exceptions",
                "-fno-threadsafe-statics",
            ])
            .flags(["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"])
            // Debian's `float.h` gives the last only to C.
            .flags(["-DF_CPU=16000000L", "-DARDUINO=10806", "-DDECIMAL_DIG=__DECIMAL_DIG__"])
            .file("sketch.cpp", format!("#include <Arduino.h>\n#line 1\n{sketch}"));
        CORE.split_whitespace()
            .fold(build, |build, name| build.source_on_disk(root.join("cores/arduino").join(name)))
    }
}

/// Builds `sketch` for an Uno as the IDE does, with the installed `libraries`, in the folder `build`.
pub fn arduino_builder(sketch: &Path, libraries: &Path, build: &Path) -> Result<String, ToolError> {
    let flags = "-compile -fqbn arduino:avr:uno -tools /usr/bin \
        -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder \
        -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__";
    let tool = Tool { program: "arduino-builder", packages: "arduino-builder arduino-core-avr" };
    tool.run(|command| {
        command.args(flags.split(' ')).arg("-libraries").arg(libraries);
        command.arg("-build-path").arg(build).arg(sketch)
    })
}
