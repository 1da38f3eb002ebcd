package native

// ORTVersion is the release of ONNX Runtime that Install fetches.
const ORTVersion = "1.30.0"

// A wheel is one exact file of a Python package, of which only native files and licences are kept.
type wheel struct {
	name, version string
	tag           string // pip's platform tag
	sha256        string
}

// An edition is a set of wheels that unpack into one folder, laid out as in Python's site-packages, because the
// libraries look for each other by those relative paths.
type edition struct {
	folder  string
	library string // ONNX Runtime, relative to the folder
	plugin  string // XLA's PJRT plugin, if the edition has one
	wheels  []wheel
}

const linuxLibrary = "onnxruntime/capi/libonnxruntime.so." + ORTVersion

// cpuEditions and cudaEditions are keyed by GOOS/GOARCH.
var cpuEditions = map[string]edition{
	"linux/amd64": {
		folder:  "onnxruntime-" + ORTVersion + "-linux-amd64",
		library: linuxLibrary,
		wheels: []wheel{
			{"onnxruntime", ORTVersion, "manylinux_2_28_x86_64", "fa688e7891a6aa206636fe7372e27ee75fd17713289f6b4fc7b190e0a7de9328"},
		},
	},
	"linux/arm64": {
		folder:  "onnxruntime-" + ORTVersion + "-linux-arm64",
		library: linuxLibrary,
		wheels: []wheel{
			{"onnxruntime", ORTVersion, "manylinux_2_28_aarch64", "6c32a000d5139a38ba9349030b0032e3331acb559d596b22738d9d2b343a2b83"},
		},
	},
	"darwin/arm64": {
		folder:  "onnxruntime-" + ORTVersion + "-darwin-arm64",
		library: "onnxruntime/capi/libonnxruntime." + ORTVersion + ".dylib",
		wheels: []wheel{
			{"onnxruntime", ORTVersion, "macosx_14_0_arm64", "001ed726c9bd5e2bc92faade7d37d889e9606a350b7d5529f0227df2e3bb57fd"},
		},
	},
}

var cudaEditions = map[string]edition{
	"linux/amd64": {
		folder:  "onnxruntime-" + ORTVersion + "-cuda13-linux-amd64",
		library: linuxLibrary,
		plugin:  "jax_plugins/xla_cuda13/xla_cuda_plugin.so",
		wheels: []wheel{
			{"onnxruntime-gpu", ORTVersion, "manylinux_2_28_x86_64", "6acc0f4b3d5ac5f2984432faa59dd8fcce6775f8b43a7140afa0f322c7a703b1"},
			{"jax-cuda13-pjrt", "0.11.2", "manylinux_2_27_x86_64", "e5ff589d43064913bb74027682d89639c7ea48f9f81c2bae6fc75117e913f93e"},
		},
	},
}
