// Stands in for NVML with two GPUs. The second reports no power, and has only the old memory query.
#include <string.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, INVALID = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6 };

typedef struct {
  unsigned long long total, free, used;
} Memory;

typedef struct {
  unsigned version;
  unsigned long long total, reserved, free, used;
} Memory2;

typedef struct {
  const char* uuid;
  unsigned percent, celsius, milliwatts;
  int old;
} Gpu;

static Gpu gpus[] = {{"GPU-aaaa", 97, 64, 312500, 0}, {"GPU-bbbb", 0, 30, 0, 1}};
static _Atomic int users;

int nvmlInit_v2(void) {
  users++;
  return SUCCESS;
}

int nvmlShutdown(void) {
  users--;
  return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, Gpu** gpu) {
  if (users <= 0) return UNINITIALIZED;
  for (*gpu = gpus; *gpu < gpus + 2; ++*gpu)
    if (strcmp(uuid, (*gpu)->uuid) == 0) return SUCCESS;
  return NOT_FOUND;
}

int nvmlDeviceGetUtilizationRates(Gpu* gpu, unsigned* coreAndMemory) {
  coreAndMemory[0] = gpu->percent;
  coreAndMemory[1] = 11;
  return SUCCESS;
}

int nvmlDeviceGetTemperature(Gpu* gpu, int sensor, unsigned* celsius) {
  *celsius = gpu->celsius;
  return sensor == 0 ? SUCCESS : INVALID;
}

int nvmlDeviceGetPowerUsage(Gpu* gpu, unsigned* milliwatts) {
  *milliwatts = gpu->milliwatts;
  return gpu->old ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(Gpu* gpu, Memory2* memory) {
  if (gpu->old || memory->version != (sizeof(Memory2) | 2 << 24)) return INVALID;
  *memory = (Memory2){memory->version, 80e9, 1e9, 70e9, 9e9};
  return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(Gpu* gpu, Memory* memory) {
  *memory = (Memory){16e9, 10e9, 6e9};
  return SUCCESS;
}
