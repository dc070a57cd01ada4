  - .name: kernel{N}
    .symbol: kernel{N}.kd
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: {N}
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 22
    .vgpr_count: 32
    .max_flat_workgroup_size: 256
    .args:
      - .name: input
        .offset: 0
        .size: 8
        .value_kind: global_buffer
        .address_space: global
      - { .name: count, .offset: 8, .size: 8, .value_kind: by_value }
