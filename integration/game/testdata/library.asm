# What every test program has after its own code: names for the system calls, and printing.

# show(a, b, c) prints "result" and three words in hexadecimal.
.words line 0x75736572 0x2020746c   # "result  "
.space line_rest 32
show:
    ENTER 24
    do put_hex line+7 @32
    do put_hex line+16 @36
    do put_hex line+25 @40
    set line+33 10
    do !Print line
    PUSH; LEAVE 24

# put_hex(at, word) writes eight digits and a space.
put_hex:
    ENTER 12
    LOCAL 8; CONST 0; STORE4
next_digit:
    push @20; push @8; ADD
    push "0123456789abcdef"; push @24; CONST 28; RSHU; ADD; LOAD1
    STORE1
    LOCAL 24; push @24; CONST 4; LSH; STORE4
    LOCAL 8; push @8; CONST 1; ADD; STORE4
    push @8; CONST 8; LTI next_digit
    push @20; CONST 8; ADD; CONST 32; STORE1
    PUSH; LEAVE 12

.define Print 0; .define Error 1; .define CvarRegister 3; .define CvarUpdate 4; .define CvarSet 5
.define CvarInteger 6; .define CvarString 7; .define Argv 9; .define OpenFile 10; .define ReadFile 11
.define WriteFile 12; .define CloseFile 13; .define ConsoleCommand 14; .define LocateGameData 15
.define DropClient 16; .define ServerCommand 17; .define SetConfigstring 18; .define GetConfigstring 19
.define SetUserinfo 21; .define Trace 24; .define LinkEntity 30; .define EntitiesInBox 32
.define AllocateBot 34; .define SnapVector 42; .define Memset 100; .define Memcpy 101
.define Strncpy 102; .define Sin 103; .define Cos 104; .define Atan2 105; .define Sqrt 106
.define AngleVectors 108; .define Floor 110; .define Ceil 111
