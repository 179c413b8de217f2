package api

import "testing"

func TestFailure(t *testing.T) {
	for _, c := range []struct {
		function string
		code     int32
		want     string
	}{
		{"hipMalloc", 0, ""},
		{"hipMalloc", 1, "hipErrorInvalidValue"},
		{"hipMalloc", 2, "hipErrorOutOfMemory"},
		{"hipMalloc", 12345, "hipError 12345"},
		{"hipStreamQuery", 600, ""},
		{"hipGetLastError", 1, ""},
		{"hipPeekAtLastError", 1, ""},
		{"hipGetErrorName", 1, ""},
		{"hsa_iterate_agents", 1, ""},
		{"hsa_agent_get_info", 0x1004, "HSA_STATUS_ERROR_INVALID_AGENT"},
		{"hsa_amd_memory_pool_free", 40, "HSA_STATUS_ERROR_INVALID_MEMORY_POOL"},
		{"hsa_ext_image_create", 0x3000, "HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED"},
		{"ncclAllReduce", 4, "ncclInvalidArgument"},
		{"ncclGroupEnd", 7, ""},
		{"rocDecDecodeFrame", -1, "ROCDEC_DEVICE_INVALID"},
		{"rocDecDecodeFrame", -99, "rocDecStatus -99"},
		{"rocJpegDecode", -3, "ROCJPEG_STATUS_BAD_JPEG"},
		{"hipFileDriverOpen", 5001, "hipFileDriverNotInitialized"},
	} {
		if got := find(t, c.function).Failure(uint32(c.code)); got != c.want {
			t.Errorf("%s returning %d: got %q, want %q", c.function, c.code, got, c.want)
		}
	}
}

func TestEnumerator(t *testing.T) {
	parameters := find(t, "ncclAllReduce").Signature().Parameters
	count, datatype, op := &parameters[2], &parameters[3], &parameters[4]
	// Operation 5 is the first that a program makes for itself.
	got := [...]string{datatype.Enumerator(junk | 7), op.Enumerator(0), op.Enumerator(5), count.Enumerator(0)}
	if want := [...]string{"ncclFloat32", "ncclSum", "", ""}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
