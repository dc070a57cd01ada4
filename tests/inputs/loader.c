// Stands in for HIP: loads the library that it is given, and saves what each wrapper leads to.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct wrapper {
    unsigned magic, version;
    const char *bundle;
};

struct __attribute__((packed)) row {
    uint64_t offset, size, id_length;
    char id[];
};

// Of a plain bundle, or one compressed in version 3.
static uint64_t length_of(const char *bundle) {
    const uint64_t *words = (const uint64_t *)bundle;
    if (memcmp(bundle, "CCOB", 4) == 0) return words[1];
    const struct row *row = (const struct row *)&words[4];
    for (uint64_t index = 1; index < words[3]; index++) {
        row = (const struct row *)(row->id + row->id_length);
    }
    return row->offset + row->size;
}

void *__hipRegisterFatBinary(const struct wrapper *wrapper) {
    static int count;
    char name[32];
    sprintf(name, "registered.%d", count++);
    FILE *file = fopen(name, "wb");
    fwrite(wrapper->bundle, 1, length_of(wrapper->bundle), file);
    fclose(file);
    puts(name);
    return &count;
}

void __hipRegisterFunction(void) {}
void __hipUnregisterFatBinary(void) {}

int main(int argc, char **argv) {
    if (argc == 2 && dlopen(argv[1], RTLD_LAZY)) return 0;
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "name one library");
    return 1;
}
