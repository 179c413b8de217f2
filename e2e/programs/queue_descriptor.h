#pragma once

#include <hsa/hsa.h>

// ROCm 10's hsa_amd_queue_create_desc_t.
struct queue_descriptor {
    uint16_t version, flags;
    uint8_t engine, reserved[3];
    uint32_t bytes, priority;
    void *callback, *data;
    hsa_queue_t *queue;
    uint8_t parameters[32];
    uint32_t traffic_class;
    uint8_t more[20];
};
