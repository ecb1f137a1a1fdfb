//go:build !unix

package service

func descriptorLimit() int { return plentyOfDescriptors }
