; The installer for Windows, for one user, so that it needs no administrator. build.py runs it.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
    Target amd64-unicode
!else
    Unicode true
!endif
Name "Bethe Lab"
OutFile "${OUT}"
Icon "${ICON}"
UninstallIcon "${ICON}"
SetCompressor /SOLID lzma
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\Bethe Lab"

!define PROGRAM "$INSTDIR\Bethe Lab.exe"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\BetheLab"

!macro Associate SUFFIX WORDS
    WriteRegStr HKCU "Software\Classes\.${SUFFIX}" "" "BetheLab.${SUFFIX}"
    WriteRegStr HKCU "Software\Classes\BetheLab.${SUFFIX}" "" "${WORDS}"
    WriteRegStr HKCU "Software\Classes\BetheLab.${SUFFIX}\DefaultIcon" "" "${PROGRAM},0"
    WriteRegStr HKCU "Software\Classes\BetheLab.${SUFFIX}\shell\open\command" "" '"${PROGRAM}" "%1"'
!macroend

!macro Dissociate SUFFIX
    DeleteRegKey HKCU "Software\Classes\BetheLab.${SUFFIX}"
    ReadRegStr $0 HKCU "Software\Classes\.${SUFFIX}" ""
    StrCmp $0 "BetheLab.${SUFFIX}" 0 +2
    DeleteRegKey HKCU "Software\Classes\.${SUFFIX}"
!macroend

; A program that is running cannot be deleted, and then nothing else is touched.
!macro RemoveProgram
    again:
    ClearErrors
    Delete "${PROGRAM}"
    IfErrors 0 removed
    MessageBox MB_RETRYCANCEL "Close Bethe Lab first." /SD IDCANCEL IDRETRY again
    Abort
    removed:
    Delete "$INSTDIR\bethelab.exe"
    Delete "$INSTDIR\bethelab-cli.exe"
    RMDir /r "$INSTDIR\_internal"
!macroend

!macro TellExplorer
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

AutoCloseWindow true
Page instfiles
UninstPage uninstConfirm
UninstPage instfiles

Section
    !insertmacro RemoveProgram
    SetOutPath "$INSTDIR"
    File /r "${FOLDER}\*"
    WriteUninstaller "$INSTDIR\Uninstall.exe"
    SetOutPath "$DOCUMENTS"
    CreateShortcut "$SMPROGRAMS\Bethe Lab.lnk" "${PROGRAM}"
    !insertmacro Associate bethe "Bethe Lab model"
    !insertmacro Associate lesson "Bethe Lab lesson"
    !insertmacro TellExplorer
    WriteRegStr HKCU "${LISTING}" DisplayName "Bethe Lab"
    WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${LISTING}" DisplayIcon "${PROGRAM}"
    WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\Uninstall.exe"'
    IfSilent +2
    Exec '"${PROGRAM}"'
SectionEnd

Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\Uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Bethe Lab.lnk"
    !insertmacro Dissociate bethe
    !insertmacro Dissociate lesson
    !insertmacro TellExplorer
    DeleteRegKey HKCU "${LISTING}"
SectionEnd
