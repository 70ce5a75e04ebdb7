/* Keeps the driver apart from what is measured. All that is not the driver's counts, libgcc too. */
ENTRY(_start)
SECTIONS
{
    . = 0x10000;
    .driver : { *driver.o(.text* .rodata*) }
    .mark : { *(.mark) }
    .setup : ALIGN(8) { *present_keys.o(.text* .rodata*) }
    .cipher : ALIGN(8) { *(.text* .rodata*) }
    . = ALIGN(0x10000);
    .bss : { *driver.o(.bss*) }
    .state : { *(.data* .bss* COMMON) }
    ASSERT(SIZEOF(.state) == 0, "the library must have no variables of its own")
    /DISCARD/ : { *(.ARM.exidx*) }
}
