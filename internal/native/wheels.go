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
			// What the two above require for one machine. Both were built with CUDA 13.0, and the plugin with cuDNN 9.12.
			// cuBLAS is later, because JAX warns that releases before 13.2 can corrupt results on Blackwell cards.
			{"nvidia-cublas", "13.2.1.1", "manylinux_2_27_x86_64", "8c13c93cf8be4480b4909905c96d2d31575b4af43fcd3af0e84af94762665e4f"},
			{"nvidia-cuda-cupti", "13.0.85", "manylinux_2_25_x86_64", "4eb01c08e859bf924d222250d2e8f8b8ff6d3db4721288cf35d14252a4d933c8"},
			{"nvidia-cuda-nvcc", "13.0.88", "manylinux_2_17_x86_64", "56fe502eb77625a12f25172caa3cdddb4e4c8ba2c8c17dba44b164761b380f03"},
			{"nvidia-cuda-nvrtc", "13.0.88", "manylinux_2_12_x86_64", "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575"},
			{"nvidia-cuda-runtime", "13.0.96", "manylinux_2_17_x86_64", "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548"},
			{"nvidia-cudnn-cu13", "9.19.0.56", "manylinux_2_27_x86_64", "d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf"},
			{"nvidia-cufft", "12.0.0.61", "manylinux_2_17_x86_64", "6c44f692dce8fd5ffd3e3df134b6cdb9c2f72d99cf40b62c32dde45eea9ddad3"},
			{"nvidia-curand", "10.4.0.35", "manylinux_2_27_x86_64", "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc"},
			{"nvidia-cusolver", "12.0.4.66", "manylinux_2_27_x86_64", "0a759da5dea5c0ea10fd307de75cdeb59e7ea4fcb8add0924859b944babf1112"},
			{"nvidia-cusparse", "12.6.3.3", "manylinux_2_17_x86_64", "2b3c89c88d01ee0e477cb7f82ef60a11a4bcd57b6b87c33f789350b59759360b"},
			{"nvidia-nccl-cu13", "2.28.9", "manylinux_2_18_x86_64", "e4553a30f34195f3fa1da02a6da3d6337d28f2003943aa0a3d247bbc25fefc42"},
			{"nvidia-nvjitlink", "13.0.88", "manylinux_2_12_x86_64", "13a74f429e23b921c1109976abefacc69835f2f433ebd323d3946e11d804e47b"},
			{"nvidia-nvvm", "13.0.88", "manylinux_2_12_x86_64", "c5f41ffeb6466944a026dfa5317d7d85355c119bbec279205d22f1869d1054e0"},
		},
	},
}
