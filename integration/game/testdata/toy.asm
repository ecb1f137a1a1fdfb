# A toy game. A ball circles, a player follows it, and each of the first 60 frames prints where the
# ball is. The first letter of a console command's first argument chooses what it does:
#
#     toy join      a bot enters
#     toy kick      the bot is dropped, for which the engine calls the game again
#     toy restart   map_restart, to be run at once
#     toy error     the game ends the map
#     toy meddle    the game points sv_mvdaddr and sv_mvdtokenfile elsewhere
#
# While the cvar toy_closed is 1, the game refuses clients.

.space entities 614400   # 1024 of 600 bytes
.space clients 32000     # 64 of 500 bytes
.words frames 0
.words angle 0.0
.words position 0.0 0.0 0.0
.words high 0.0 0.0 2000.0
.words hit 0 0 0 0 0 0 0 0 0 0 0 0 0 0
.space word 16
.define BALL 38400       # entity 64

.words handlers init shutdown connect nothing nothing disconnect nothing nothing run_frame console nothing

main:
    ENTER 24
    push @36; ARG 8; push @40; ARG 12; push @44; ARG 16
    push @32; CONST 2; LSH; CONST handlers; ADD; LOAD4; CALL
    LEAVE 24

nothing:
    ENTER 8
    CONST 0; LEAVE 8

init:
    ENTER 32
    do !LocateGameData entities 65 600 clients 500
    do !SetConfigstring 20 "toy-1"
    set entities+BALL 64
    do show 0x1a17 @48 *frames
    CONST 0; LEAVE 32

shutdown:
    ENTER 24
    do show 0xe2d @32 0
    CONST 0; LEAVE 24

connect:
    ENTER 16
    call !CvarInteger "toy_closed"; CONST 1; EQ refuse
    do !SetConfigstring 544 "n\\Toy\\t\\0"
    CONST 0; LEAVE 16
refuse:
    push "the toy is closed"; LEAVE 16

disconnect:
    ENTER 24
    do show 0xb1e @32 0
    do !SetConfigstring 544 ""
    CONST 0; LEAVE 24

run_frame:
    ENTER 48
    CONST frames; push *frames; CONST 1; ADD; STORE4
    CONST angle; push *angle; CONST 0.137; ADDF; STORE4
    CONST position; call !Cos *angle; CONST 300.7; MULF; STORE4
    CONST position+4; call !Sin *angle; CONST 300.7; MULF; STORE4
    CONST position+8; call !Sqrt *angle; push *frames; CVIF; CONST 3.0; DIVF; ADDF; STORE4
    do !SnapVector position
    CONST entities+BALL+24; CONST position; BLOCK_COPY 12    # the state's pos.trBase
    CONST clients+20; CONST position; BLOCK_COPY 12          # the player's origin
    set entities+BALL+160 *frames                            # the state's modelindex
    do !LinkEntity entities+BALL
    push *frames; CONST 60; GTI frame_done
    do show *position *position+4 *position+8
    do !Trace hit position 0 0 high -1 1                     # with NULL for the box
    do show *frames *hit+8 *hit+20
frame_done:
    CONST 0; LEAVE 48

console:
    ENTER 24
    do !Argv 1 word 16
    CONST word; LOAD1; CONST 0x6a; EQ join
    CONST word; LOAD1; CONST 0x6b; EQ kick
    CONST word; LOAD1; CONST 0x72; EQ restart
    CONST word; LOAD1; CONST 0x65; EQ error
    CONST word; LOAD1; CONST 0x6d; EQ meddle
    CONST 0; LEAVE 24
join:
    do !AllocateBot
    do !SetUserinfo 0 "\\name\\Toy"
    do connect 0
    do !ServerCommand -1 "print \"the toy has joined\n\""
    CONST 1; LEAVE 24
kick:
    CONST 0x1234                                             # an operand that must outlast the call
    do !DropClient 0 "was put away"
    ARG 8; CONST 0; ARG 12; CONST 0; ARG 16; CONST show; CALL; POP
    CONST 1; LEAVE 24
restart:
    do !ConsoleCommand 0 "map_restart 0"
    CONST 1; LEAVE 24
error:
    do !Error "the toy is broken"
    CONST 1; LEAVE 24
meddle:
    do !CvarSet "sv_mvdaddr" "127.0.0.1:1"
    do !CvarSet "sv_mvdtokenfile" "/not/there"
    CONST 1; LEAVE 24
