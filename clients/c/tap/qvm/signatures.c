#include "qvm/signatures.h"

#include <stddef.h>

/* Most calls have no array, and leave that field out. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* clang-format off */

/* A string that the engine fills in. The next argument is its size. */
#define TEXT(address) {address, (address) + 1, 1, 1, 0}
#define ARRAY(address, count, element_size) {address, count, element_size, 0, 0}

static const signature calls[] = {
    /* The server */
    [0] = {"p"},                                /* print */
    [1] = {"p"},                                /* error */
    [2] = {""},                                 /* milliseconds */
    [3] = {"nppi"},                             /* register a cvar */
    [4] = {"p"},                                /* update a cvar */
    [5] = {"pn"},                               /* set a cvar */
    [6] = {"p"},                                /* a cvar as an integer */
    [7] = {"ppi", {TEXT(2)}},                   /* a cvar as a string */
    [8] = {""},                                 /* count the command's words */
    [9] = {"ipi", {TEXT(2)}},                   /* a word of the command */
    [10] = {"pni"},                             /* open a file */
    [11] = {"pih", {ARRAY(1, 2, 1)}},           /* read a file */
    [12] = {"pih", {ARRAY(1, 2, 1)}},           /* write a file */
    [13] = {"h"},                               /* close a file */
    [14] = {"ip"},                              /* run a console command */
    [15] = {"piipi"},                           /* locate the entities and clients */
    [16] = {"ip"},                              /* drop a client */
    [17] = {"ip"},                              /* send a server command */
    [18] = {"ip"},                              /* set a configstring */
    [19] = {"ipi", {TEXT(2)}},                  /* get a configstring */
    [20] = {"ipi", {TEXT(2)}},                  /* get a user info */
    [21] = {"ip"},                              /* set a user info */
    [22] = {"pi", {TEXT(1)}},                   /* get the server info */
    [23] = {"pp"},                              /* set a brush model */
    [24] = {"ppnnpei"},                         /* trace */
    [25] = {"pi"},                              /* point contents */
    [26] = {"pp"},                              /* in PVS */
    [27] = {"pp"},                              /* in PVS, ignoring portals */
    [28] = {"pi"},                              /* open or close an area portal */
    [29] = {"ii"},                              /* areas connected */
    [30] = {"p"},                               /* link an entity */
    [31] = {"p"},                               /* unlink an entity */
    [32] = {"pppi", {ARRAY(3, 4, 4)}},          /* entities in a box */
    [33] = {"nnp"},                             /* entity contact */
    [34] = {""},                                /* allocate a bot's slot */
    [35] = {"i"},                               /* free a bot's slot */
    [36] = {"ip"},                              /* get a user command */
    [37] = {"pi", {TEXT(1)}},                   /* the next token of the map's entities */
    [38] = {"pppi", {TEXT(3)}},                 /* list files */
    [39] = {"iip", {{3, 2, 12, 0, 128}}},       /* create a debug polygon */
    [40] = {"i"},                               /* delete a debug polygon */
    [41] = {"n"},                               /* real time */
    [42] = {"p"},                               /* snap a vector */
    [43] = {"ppnnpei"},                         /* trace a capsule */
    [44] = {"nnp"},                             /* entity contact of a capsule */
    [45] = {"hii"},                             /* seek in a file */

    /* Memory and mathematics */
    [100] = {"iii"},                            /* memset */
    [101] = {"iii"},                            /* memcpy */
    [102] = {"iii"},                            /* strncpy */
    [103] = {"i"},                              /* sin */
    [104] = {"i"},                              /* cos */
    [105] = {"ii"},                             /* atan2 */
    [106] = {"i"},                              /* sqrt */
    [107] = {"ppp"},                            /* multiply matrices */
    [108] = {"pnnn"},                           /* angles to vectors */
    [109] = {"pp"},                             /* a perpendicular vector */
    [110] = {"i"},                              /* floor */
    [111] = {"i"},                              /* ceil */
    [112] = {"pi"},                             /* format an integer */
    [113] = {"pi"},                             /* format a float */

    /* The bot library */
    [200] = {""},                               /* set up */
    [201] = {""},                               /* shut down */
    [202] = {"pp"},                             /* set a variable */
    [203] = {"ppi", {TEXT(2)}},                 /* get a variable */
    [204] = {"p"},                              /* add a global define */
    [205] = {"i"},                              /* start a frame */
    [206] = {"n"},                              /* load a map */
    [207] = {"in"},                             /* update an entity */
    [208] = {"innn"},                           /* test */
    [209] = {"ci"},                             /* an entity of a bot's snapshot */
    [210] = {"cpi", {TEXT(2)}},                 /* a bot's next server command */
    [211] = {"cp"},                             /* a bot's user command */

    /* The bots' map of areas */
    [300] = {"ii"},                             /* enable routing */
    [301] = {"pppi", {ARRAY(3, 4, 4)}},         /* areas in a box */
    [302] = {"in"},                             /* area info */
    [303] = {"ip"},                             /* entity info */
    [304] = {""},                               /* is it initialized */
    [305] = {"ipp"},                            /* the box of a presence type */
    [306] = {""},                               /* time */
    [307] = {"p"},                              /* the area of a point */
    [308] = {"pppni", {ARRAY(3, 5, 4), ARRAY(4, 5, 12)}}, /* trace areas */
    [309] = {"p"},                              /* point contents */
    [310] = {"i"},                              /* the next map entity */
    [311] = {"ippi", {TEXT(3)}},                /* a map entity's string */
    [312] = {"ipp"},                            /* a map entity's vector */
    [313] = {"ipp"},                            /* a map entity's float */
    [314] = {"ipp"},                            /* a map entity's integer */
    [315] = {"i"},                              /* area reachability */
    [316] = {"inii"},                           /* travel time */
    [317] = {"p"},                              /* swimming */
    [318] = {"pepiippiiiiii"},                  /* predict movement */

    /* The bots' actions */
    [400] = {"cp"},                             /* say */
    [401] = {"cp"},                             /* say to the team */
    [402] = {"cp"},                             /* command */
    [403] = {"ci"},                             /* action */
    [404] = {"c"},                              /* gesture */
    [405] = {"c"},                              /* talk */
    [406] = {"c"},                              /* attack */
    [407] = {"c"},                              /* use */
    [408] = {"c"},                              /* respawn */
    [409] = {"c"},                              /* crouch */
    [410] = {"c"},                              /* move up */
    [411] = {"c"},                              /* move down */
    [412] = {"c"},                              /* move forward */
    [413] = {"c"},                              /* move back */
    [414] = {"c"},                              /* move left */
    [415] = {"c"},                              /* move right */
    [416] = {"ci"},                             /* select a weapon */
    [417] = {"c"},                              /* jump */
    [418] = {"c"},                              /* jump later */
    [419] = {"cpi"},                            /* move */
    [420] = {"cp"},                             /* view */
    [421] = {"ci"},                             /* end the regular actions */
    [422] = {"cip"},                            /* get the input */
    [423] = {"c"},                              /* reset the input */

    /* The bots' characters, chat, goals, movement and weapons */
    [500] = {"pi"},                             /* load a character */
    [501] = {"i"},                              /* free a character */
    [502] = {"ii"},                             /* a float trait */
    [503] = {"iiii"},                           /* a bounded float trait */
    [504] = {"ii"},                             /* an integer trait */
    [505] = {"iiii"},                           /* a bounded integer trait */
    [506] = {"iipi", {TEXT(3)}},                /* a string trait */
    [507] = {""},                               /* allocate a chat state */
    [508] = {"i"},                              /* free a chat state */
    [509] = {"iip"},                            /* queue a message */
    [510] = {"ii"},                             /* remove a message */
    [511] = {"ip"},                             /* the next message */
    [512] = {"i"},                              /* count the messages */
    [513] = {"ininnnnnnnn"},                    /* begin a chat */
    [514] = {"ipiinnnnnnnn"},                   /* reply to a chat */
    [515] = {"i"},                              /* the chat's length */
    [516] = {"iii"},                            /* say the chat */
    [517] = {"nni"},                            /* does a string contain another */
    [518] = {"ppi"},                            /* find a match */
    [519] = {"pipi", {TEXT(3)}},                /* a variable of a match */
    [520] = {"p"},                              /* unify white space */
    [521] = {"pi"},                             /* replace synonyms */
    [522] = {"ipp"},                            /* load a chat file */
    [523] = {"ii"},                             /* set the gender */
    [524] = {"ipc"},                            /* set the name */
    [525] = {"i"},                              /* reset a goal state */
    [526] = {"i"},                              /* reset the goals to avoid */
    [527] = {"ip"},                             /* push a goal */
    [528] = {"i"},                              /* pop a goal */
    [529] = {"i"},                              /* empty the goal stack */
    [530] = {"i"},                              /* print the goals to avoid */
    [531] = {"i"},                              /* print the goal stack */
    [532] = {"ipi", {TEXT(2)}},                 /* a goal's name */
    [533] = {"ip"},                             /* the top goal */
    [534] = {"ip"},                             /* the second goal */
    [535] = {"ippi"},                           /* choose a long-term item */
    [536] = {"ippini"},                         /* choose a nearby item */
    [537] = {"pp"},                             /* touching a goal */
    [538] = {"eppp"},                           /* is an item missing from sight */
    [539] = {"ipp"},                            /* an item's goal */
    [540] = {"ii"},                             /* how long a goal is avoided */
    [541] = {""},                               /* find the level's items */
    [542] = {""},                               /* update the dropped items */
    [543] = {"ip"},                             /* load item weights */
    [544] = {"i"},                              /* free item weights */
    [545] = {"ip"},                             /* save goal weights */
    [546] = {"c"},                              /* allocate a goal state */
    [547] = {"i"},                              /* free a goal state */
    [548] = {"i"},                              /* reset a move state */
    [549] = {"pini"},                           /* move to a goal */
    [550] = {"ipii"},                           /* move in a direction */
    [551] = {"i"},                              /* reset the paths to avoid */
    [552] = {"i"},                              /* reset the last path to avoid */
    [553] = {"pe"},                             /* the reachable area of a point */
    [554] = {"iniip"},                          /* where to look while moving */
    [555] = {""},                               /* allocate a move state */
    [556] = {"i"},                              /* free a move state */
    [557] = {"ip"},                             /* fill in a move state */
    [558] = {"ip"},                             /* choose a weapon */
    [559] = {"iip"},                            /* weapon info */
    [560] = {"ip"},                             /* load weapon weights */
    [561] = {""},                               /* allocate a weapon state */
    [562] = {"i"},                              /* free a weapon state */
    [563] = {"i"},                              /* reset a weapon state */
    [564] = {"ipppp", {ARRAY(2, 1, 4)}},        /* select parents and a child */
    [565] = {"iii"},                            /* interbreed goal weights */
    [566] = {"ii"},                             /* mutate goal weights */
    [567] = {"ip"},                             /* the next camping spot */
    [568] = {"pp"},                             /* a location's goal */
    [569] = {"in"},                             /* count the ways to begin a chat */
    [570] = {"ipi", {TEXT(2)}},                 /* get the chat */
    [571] = {"ii"},                             /* stop avoiding a goal */
    [572] = {"pinip"},                          /* predict a visible position */
    [573] = {"iii"},                            /* set how long a goal is avoided */
    [574] = {"ipii"},                           /* add a spot to avoid */
    [575] = {"pipiipii", {ARRAY(6, 7, 24)}},    /* alternative routes */
    [576] = {"pipiiiiiiii"},                    /* predict a route */
    [577] = {"n"},                              /* the reachability index of a point */

    /* The bot library's script parser */
    [578] = {"p"},                              /* load a source */
    [579] = {"i"},                              /* free a source */
    [580] = {"ip"},                             /* read a token */
    [581] = {"ipp"},                            /* the file and line */

    /* Urban Terror */
    [600] = {"pp"},                             /* parse a network address */
    [601] = {"iipp", {ARRAY(3, 2, 1)}},         /* send a packet */
    [603] = {"ipp"},                            /* drop a client that failed to sign in */

    /* Quake3e and CNQ3 */
    [700] = {"pip", {TEXT(1)}},                 /* look an extension up */
};

const extension extensions[EXTENSION_COUNT] = {
    /* Quake3e */
    {"trap_Cvar_SetDescription_Q3E", {"pp"}},
    {"SVF_SELF_PORTAL2_Q3E", {NULL}},

    /* CNQ3 */
    {"trap_LocateInteropData", {"pipi", {ARRAY(1, 2, 1), ARRAY(3, 4, 1)}}},
    {"trap_Cvar_SetRange", {"pinn"}},
    {"trap_Cvar_SetHelp", {"pp"}},
    {"trap_Cmd_SetHelp", {"pp"}},
    {"trap_Error2", {"pi"}},
    {"cap_ExtraColorCodes", {NULL}},
};

/* clang-format on */

const signature *signature_of_call(uint32_t number) {
    return number < sizeof calls / sizeof *calls && calls[number].arguments ? &calls[number] : NULL;
}
