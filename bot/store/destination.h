/* Where a message goes. The store knows a channel only by its name, so a new channel changes nothing here. */
#pragma once

/* A list of these ends with an empty one, and has each channel at most once. */
typedef struct {
    const char *channel;
    /* "" is the user's default address, which is looked up only when the message is sent. */
    const char *address;
} QbotDestination;
